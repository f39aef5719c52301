# Solo Village, in about ten minutes of one core.
version: 1
game: village
reward: shaped
steps: 26_000_000
num_envs: 1024
network:
  kind: shared
  row_hidden: [32, 32]
  hidden: [128, 64]
  activation: relu
ppo:
  n_steps: 16
  batch_size: 1024
  n_epochs: 1
  learning_rate: {start: 3e-3, end: 0}
  ent_coef: {start: 0.02, end: 0.003}
  gae_lambda: 0.5
  vf_coef: 10
evaluation:
  games: 2_000
  final_games: 50_000
