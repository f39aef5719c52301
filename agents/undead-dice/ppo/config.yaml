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
steps: 105000000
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
  - 64
  - 64
  activation: relu
  separate_value: false
ppo:
  n_steps: 8
  batch_size: 4096
  n_epochs: 1
  optimizer: soap
  learning_rate:
    start: 0.0025
    end: 0.0
  ent_coef:
    start: 0.1
    end: 0.015
  gamma: 1.0
  gae_lambda: 0.0
  clip_range: 0.2
  vf_coef: 10.0
  max_grad_norm: 0.5
evaluation:
  times: 3
  games: 20000
  final_games: 100000
tune:
  trials: 40
  steps: null
  at_once: 4
  space:
    ppo.learning_rate.start:
      low: 0.0003
      high: 0.01
      log: true
      whole: false
      choices: []
    ppo.ent_coef.start:
      low: 0.0001
      high: 0.05
      log: true
      whole: false
      choices: []
    ppo.gae_lambda:
      low: 0.2
      high: 0.95
      log: false
      whole: false
      choices: []
