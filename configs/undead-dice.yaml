# Two-player Dice of the Undead against heuristic, in under ten minutes of one core.
version: 1
game: undead-dice
opponents: heuristic
reward: shaped
steps: 24_000_000
num_envs: 4096
network:
  kind: shared
  row_hidden: [64, 64]
  hidden: [64, 32]
  activation: relu
ppo:
  n_steps: 8
  batch_size: 2048
  n_epochs: 1
  optimizer: soap
  learning_rate: {start: 3e-3, end: 0}
  ent_coef: {start: 0.1, end: 0.02}  # close moves can be told apart only if both get played
  gae_lambda: 0
  vf_coef: 10
evaluation:
  times: 4
  games: 20_000
  final_games: 100_000
