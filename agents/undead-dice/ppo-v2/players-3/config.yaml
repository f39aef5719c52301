version: 2
game: undead-dice
options: {players: 3}
reward: shaped
opponents:
- {agent: heuristic}
init: ppo-v2:players=2
steps: 8000000
num_envs: 4096
network:
  kind: shared
  hidden: [128, 128]
  row_hidden: [64, 64]
  activation: relu
  separate_value: false
ppo:
  n_steps: 8
  batch_size: 4096
  optimizer: soap
  precondition_frequency: 100
  learning_rate: {start: 0.002, end: 0.0}
  ent_coef: {start: 0.05, end: 0.015}
  gae_lambda: 0.0
  vf_coef: 10.0
evaluation: {times: 5, games: 20000}
seed: 0
