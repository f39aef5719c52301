# Solo Village, in about a minute.
version: 2
game: village
reward: shaped
steps: 14_000_000
num_envs: 1024
network:
  kind: shared
  row_hidden: [32, 32]
  hidden: [128, 64]
  activation: relu
ppo:
  n_steps: 8
  batch_size: 1024
  optimizer: soap
  precondition_frequency: 100
  learning_rate: {start: 0.006, end: 0}
  ent_coef: {start: 0.04, end: 0.005}
  gae_lambda: 0.6
  vf_coef: 10
evaluation:
  times: 4
  games: 2_000
  final_games: 50_000
