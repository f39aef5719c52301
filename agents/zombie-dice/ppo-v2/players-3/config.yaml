version: 2
game: zombie-dice
options: {players: 3, goal: 13, max_turns: 2000}
opponents:
- {agent: heuristic, weight: 2.0}
- {agent: self}
all_seats: true
steps: 25000000
num_envs: 4096
network:
  kind: flat
  hidden: [64, 64]
  row_hidden: [32, 32]
  activation: relu
  separate_value: false
ppo:
  n_steps: 16
  batch_size: 8192
  optimizer: soap
  precondition_frequency: 100
  learning_rate: {start: 0.01, end: 0.0}
  ent_coef: {start: 0.03, end: 0.003}
  gae_lambda: 0.1
  vf_coef: 10.0
evaluation: {times: 5}
seed: 0
