version: 2
game: zombie-dice
options: {players: 2, goal: 13, max_turns: 2000}
opponents:
- {agent: self}
all_seats: true
steps: 130000000
num_envs: 8192
network:
  kind: flat
  hidden: [64, 64, 64]
  row_hidden: [32, 32]
  activation: relu
  separate_value: false
ppo:
  n_steps: 16
  batch_size: 16384
  optimizer: soap
  precondition_frequency: 100
  learning_rate: {start: 0.008, end: 0.0}
  ent_coef: {start: 0.02, end: 0.003}
  gae_lambda: 0.0
  vf_coef: 10.0
evaluation: {times: 5}
seed: 0
