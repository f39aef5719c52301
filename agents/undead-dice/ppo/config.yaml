version: 1
game: undead-dice
options:
  players: 2
  brains: 3
  green_deck: house
  red_deck: house
  max_turns: 2000
encoding: features
reward: shaped
opponents:
- agent: heuristic
  weight: 1.0
past:
  keep: 4
  every: 1000000
steps: 36000000
seed: 0
num_envs: 4096
threads: 1
checkpoint_seconds: 30.0
network:
  kind: shared
  hidden:
  - 64
  - 32
  row_hidden:
  - 16
  activation: relu
  separate_value: false
ppo:
  n_steps: 8
  batch_size: 2048
  n_epochs: 1
  learning_rate:
    start: 0.003
    end: 0.0
  ent_coef:
    start: 0.03
    end: 0.002
  gamma: 1.0
  gae_lambda: 0.1
  clip_range: 0.2
  vf_coef: 2.0
  max_grad_norm: 0.5
evaluation:
  times: 4
  games: 20000
  final_games: 100000
