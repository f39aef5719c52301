version: 1
game: village
options:
  players: 1
  reserve: 7
  zombie_pile: 20
  refill_cured: true
  overflow: lose
encoding: features
reward: shaped
opponents: []
past:
  keep: 4
  every: 1000000
steps: 26000000
seed: 0
num_envs: 1024
threads: 1
checkpoint_seconds: 30.0
network:
  kind: shared
  hidden:
  - 128
  - 64
  row_hidden:
  - 32
  - 32
  activation: relu
  separate_value: false
ppo:
  n_steps: 16
  batch_size: 1024
  n_epochs: 1
  learning_rate:
    start: 0.003
    end: 0.0
  ent_coef:
    start: 0.02
    end: 0.003
  gamma: 1.0
  gae_lambda: 0.5
  clip_range: 0.2
  vf_coef: 10.0
  max_grad_norm: 0.5
evaluation:
  times: 10
  games: 2000
  final_games: 50000
