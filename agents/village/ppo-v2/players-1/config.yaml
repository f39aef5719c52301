version: 3
game: village
options: {players: 1, reserve: 7, zombie_pile: 20, refill_cured: true, overflow: lose}
reward: win
init: runs/village-first-stage
steps: 200000000
num_envs: 2048
network:
  kind: shared
  hidden: [128, 64]
  row_hidden: [48, 48]
  activation: relu
  separate_value: false
ppo:
  n_steps: 32
  batch_size: 16384
  optimizer: soap
  precondition_frequency: 100
  learning_rate: {start: 0.001, end: 0.0}
  ent_coef: {start: 0.006, end: 0.0005}
  gae_lambda: 0.8
  vf_coef: 4.0
evaluation: {times: 5, games: 10000, final_games: 400000}
seed: 0
