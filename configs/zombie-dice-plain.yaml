# A fair baseline for other algorithms: a flat network, and nothing but the result as reward.
version: 1
game: zombie-dice
reward: win
steps: 10_000_000
num_envs: 1024
network:
  hidden: [64, 64]
  activation: relu
ppo:
  n_steps: 32
  batch_size: 2048
  n_epochs: 1
  learning_rate: {start: 3e-3, end: 0}
  ent_coef: {start: 0.01, end: 0}
  gae_lambda: 0.8
  vf_coef: 2
evaluation:
  times: 5
  final_games: 50_000
