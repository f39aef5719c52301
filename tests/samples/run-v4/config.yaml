version: 4
game: zombie-dice
options:
  players: 2
  max_turns: 2000
vary:
  goal:
  - 3
  - 5
encoding: raw
reward: win
opponents:
- agent: self
  weight: 1.0
- agent: past
  weight: 1.0
past:
  keep: 1
  every: 4096
all_seats: true
init: stop-at-2
imitation_steps: 1024
imitation_learning_rate: 0.004
steps: 8192
seed: 0
num_envs: 16
threads: null
checkpoint_seconds: 0.0
network:
  kind: flat
  hidden:
  - 4
  row_hidden:
  - 32
  - 32
  activation: tanh
  separate_value: false
ppo:
  backend: compiled
  n_steps: 64
  batch_size: 128
  n_epochs: 1
  optimizer: soap
  precondition_frequency: 20
  learning_rate:
    start: 0.003
    end: 0.0
  ent_coef:
    start: 0.005
    end: 0.005
  gamma: 1.0
  gae_lambda: 0.5
  clip_range: 0.2
  vf_coef: 0.5
  max_grad_norm: 0.5
evaluation:
  opponent: stop-at-2
  times: 2
  games: 20
  final_games: 50
  luck_adjusted: null
  exact: false
  keep_policies: false
tune:
  trials: 40
  steps: null
  at_once: 4
  space:
    ppo.learning_rate.start:
      low: 0.001
      high: 0.02
      log: true
      whole: false
      choices: []
    ppo.ent_coef.start:
      low: 0.003
      high: 0.2
      log: true
      whole: false
      choices: []
    ppo.gae_lambda:
      low: 0.0
      high: 0.95
      log: false
      whole: false
      choices: []
