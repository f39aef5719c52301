# Solo Village from raw observations and the result alone, in under three minutes.
version: 4
game: village
encoding: raw
reward: win
steps: 30_000_000
num_envs: 1024
network:
  kind: shared
  row_hidden: [32, 32]
  hidden: [128, 64]
  activation: relu
ppo:
  n_steps: 32
  batch_size: 2048
  optimizer: soap
  precondition_frequency: 100
  learning_rate: {start: 0.006, end: 0}
  ent_coef: {start: 0.02, end: 0.005}
  gae_lambda: 0.85
  vf_coef: 4
evaluation:
  times: 4
  games: 2_000
  final_games: 50_000
