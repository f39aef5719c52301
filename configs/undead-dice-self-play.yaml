# Two-player Dice of the Undead against itself and its past selves.
version: 2
game: undead-dice
opponents:
  - {agent: self, weight: 3}
  - {agent: past, weight: 1}
past: {keep: 2, every: 500_000}
all_seats: true
reward: shaped
steps: 10_000_000
num_envs: 4096
network:
  kind: shared
  row_hidden: [48, 48]
  hidden: [64, 32]
  activation: relu
ppo:
  n_steps: 8
  batch_size: 2048
  optimizer: soap
  precondition_frequency: 100
  learning_rate: {start: 0.005, end: 0}
  ent_coef: {start: 0.1, end: 0.02}
  gae_lambda: 0
  vf_coef: 10
evaluation:
  times: 5
  games: 5_000
  final_games: 50_000
