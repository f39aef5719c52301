# Zombie Dice against stop-at-2, from raw observations and the result alone.
version: 4
game: zombie-dice
opponents: stop-at-2
encoding: raw
reward: win
steps: 40_000_000
num_envs: 4096
network:
  hidden: [64, 64]
  activation: relu
ppo:
  n_steps: 8
  batch_size: 4096
  optimizer: soap
  precondition_frequency: 100
  learning_rate: {start: 0.01, end: 0}
  ent_coef: {start: 0.03, end: 0}
  gae_lambda: 0.1
  vf_coef: 2
evaluation:
  games: 5_000
  final_games: 200_000
