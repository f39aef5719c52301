version: 1
game: zombie-dice
options:
  players: 2
  goal: 13
  max_turns: 2000
encoding: features
reward: win
opponents:
- agent: stop-at-2
  weight: 1.0
- agent: past
  weight: 1.0
past:
  keep: 1
  every: 4096
steps: 12288
seed: 0
num_envs: 16
threads: 1
checkpoint_seconds: 30.0
network:
  kind: flat
  hidden:
  - 8
  row_hidden:
  - 32
  - 32
  activation: tanh
  separate_value: false
ppo:
  n_steps: 64
  batch_size: 128
  n_epochs: 4
  learning_rate:
    start: 0.01
    end: 0.01
  ent_coef:
    start: 0.005
    end: 0.005
  gamma: 1.0
  gae_lambda: 0.5
  clip_range: 0.2
  vf_coef: 0.5
  max_grad_norm: 0.5
evaluation:
  times: 2
  games: 20
  final_games: 50
