# Two-player Zombie Dice against nobody but itself. This is how the roster's `ppo-v2` was trained.
version: 2
game: zombie-dice
opponents: self
all_seats: true
reward: win
steps: 130_000_000
num_envs: 8192
network:
  hidden: [64, 64, 64]
  activation: relu
ppo:
  n_steps: 16
  batch_size: 16384
  optimizer: soap
  precondition_frequency: 100
  learning_rate: {start: 0.008, end: 0}
  ent_coef: {start: 0.02, end: 0.003}
  gae_lambda: 0
  vf_coef: 10
evaluation:
  final_games: 200_000
