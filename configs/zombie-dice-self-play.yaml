# Two-player Zombie Dice against nobody but itself. This is how the roster's `ppo` was trained.
version: 1
game: zombie-dice
opponents: self
reward: win
steps: 50_000_000
num_envs: 4096
network:
  hidden: [64, 64]
  activation: relu
ppo:
  n_steps: 16
  batch_size: 2048
  n_epochs: 1
  learning_rate: {start: 3e-3, end: 0}
  ent_coef: {start: 0.02, end: 0}
  gae_lambda: 0.3
  vf_coef: 4
evaluation:
  final_games: 200_000
