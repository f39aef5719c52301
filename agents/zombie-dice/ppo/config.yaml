version: 1
game: zombie-dice
options:
  players: 2
  goal: 13
  max_turns: 2000
encoding: features
reward: win
opponents:
- agent: self
  weight: 1.0
past:
  keep: 4
  every: 1000000
steps: 50000000
seed: 0
num_envs: 4096
threads: 1
checkpoint_seconds: 30.0
network:
  kind: flat
  hidden:
  - 64
  - 64
  row_hidden:
  - 32
  - 32
  activation: relu
  separate_value: false
ppo:
  n_steps: 16
  batch_size: 2048
  n_epochs: 1
  learning_rate:
    start: 0.003
    end: 0.0
  ent_coef:
    start: 0.02
    end: 0.0
  gamma: 1.0
  gae_lambda: 0.3
  clip_range: 0.2
  vf_coef: 4.0
  max_grad_norm: 0.5
evaluation:
  times: 10
  games: 10000
  final_games: 200000
