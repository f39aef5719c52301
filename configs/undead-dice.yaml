# Two-player Dice of the Undead against heuristic, in about seven minutes of one core.
version: 1
game: undead-dice
opponents: heuristic
reward: shaped
steps: 32_000_000
num_envs: 2048
network:
  kind: shared
  row_hidden: [16]
  hidden: [64, 32]
  activation: relu
ppo:
  n_steps: 16
  batch_size: 2048
  n_epochs: 1
  learning_rate: {start: 2e-3, end: 0}
  ent_coef: {start: 0.01, end: 0}
  gae_lambda: 0.3
  vf_coef: 4
evaluation:
  times: 5
  final_games: 100_000
