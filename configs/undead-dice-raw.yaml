# Dice of the Undead against heuristic, from raw observations and the result alone.
version: 4
game: undead-dice
opponents: heuristic
encoding: raw
reward: win
steps: 40_000_000
num_envs: 4096
network:
  kind: shared
  row_hidden: [48, 48]
  hidden: [64, 32]
  activation: relu
ppo:
  n_steps: 8
  batch_size: 4096
  optimizer: soap
  precondition_frequency: 100
  learning_rate: {start: 0.006, end: 0}
  ent_coef: {start: 0.1, end: 0.02}  # close moves can be told apart only if both get played
  gae_lambda: 0.3
  vf_coef: 10
evaluation:
  times: 4
  games: 10_000
  final_games: 100_000
