version: 3
game: village
options: {players: 4, reserve: 4, zombie_pile: 20, refill_cured: true, overflow: lose}
reward: shaped
opponents:
- {agent: self}
all_seats: true
init: ppo-v2:players=1
steps: 240000000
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
  learning_rate: {start: 0.003, end: 0.0}
  ent_coef: {start: 0.02, end: 0.001}
  gae_lambda: 0.7
  vf_coef: 10.0
evaluation: {times: 5, games: 4000, final_games: 200000}
seed: 0
