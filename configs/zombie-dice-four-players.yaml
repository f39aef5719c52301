# Four-player Zombie Dice, at tables that mix itself with two bots.
version: 1
game: zombie-dice
options: {players: 4}
opponents:
  - {agent: self, weight: 1}
  - {agent: heuristic, weight: 2}
  - {agent: stop-at-2, weight: 1}
reward: win
steps: 8_000_000
num_envs: 4096
network:
  hidden: [64, 64]
  activation: relu
ppo:
  n_steps: 16
  batch_size: 2048
  n_epochs: 1
  learning_rate: {start: 3e-3, end: 0}
  ent_coef: {start: 0.01, end: 0}
  gae_lambda: 0.4
  vf_coef: 2
evaluation:
  times: 5
