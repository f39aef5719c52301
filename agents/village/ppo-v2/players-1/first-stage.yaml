version: 3
game: village
options: {players: 1, reserve: 7, zombie_pile: 20, refill_cured: true, overflow: lose}
reward: shaped
steps: 500000000
num_envs: 2048
network:
  kind: shared
  hidden: [128, 64]
  row_hidden: [48, 48]
  activation: relu
  separate_value: false
ppo:
  n_steps: 16
  batch_size: 8192
  optimizer: soap
  precondition_frequency: 100
  learning_rate: {start: 0.004, end: 0.0}
  ent_coef: {start: 0.025, end: 0.002}
  gae_lambda: 0.7
  vf_coef: 10.0
evaluation: {times: 10, games: 10000, final_games: 400000}
seed: 0
