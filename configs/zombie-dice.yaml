# Two-player Zombie Dice against stop-at-2, in about a minute.
version: 1
game: zombie-dice
opponents: stop-at-2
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
  gae_lambda: 0.4
  vf_coef: 2
evaluation:
  final_games: 200_000
