version: 3
game: village
options: {players: 4, reserve: 4, zombie_pile: 20, refill_cured: true, overflow: lose}
reward: win
opponents:
- {agent: self}
all_seats: true
init: runs/village-4-first-stage
steps: 160000000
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
  learning_rate: {start: 0.0012, end: 0.0}
  ent_coef: {start: 0.005, end: 0.0005}
  gae_lambda: 0.8
  vf_coef: 4.0
evaluation: {times: 5, games: 4000, final_games: 200000}
seed: 0
