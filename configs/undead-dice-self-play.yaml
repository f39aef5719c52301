# Two-player Dice of the Undead against itself and its past selves.
version: 1
game: undead-dice
opponents:
  - {agent: self, weight: 3}
  - {agent: past, weight: 1}
past: {keep: 2, every: 500_000}
reward: shaped
steps: 6_000_000
num_envs: 4096
network:
  kind: shared
  row_hidden: [16]
  hidden: [64, 32]
  activation: relu
ppo:
  n_steps: 8
  batch_size: 2048
  n_epochs: 1
  learning_rate: {start: 2e-3, end: 0}
  ent_coef: {start: 0.02, end: 0.002}
  gae_lambda: 0.3
  vf_coef: 2
evaluation:
  times: 5
  games: 5_000
  final_games: 50_000
