# Four-player Zombie Dice, at tables that mix itself with two bots.
version: 2
game: zombie-dice
options: {players: 4}
opponents:
  - {agent: self, weight: 1}
  - {agent: heuristic, weight: 2}
  - {agent: stop-at-2, weight: 1}
all_seats: true
reward: win
steps: 12_000_000
num_envs: 4096
network:
  hidden: [64, 64]
  activation: relu
ppo:
  n_steps: 16
  batch_size: 4096
  optimizer: soap
  precondition_frequency: 100
  learning_rate: {start: 0.01, end: 0}
  ent_coef: {start: 0.03, end: 0}
  gae_lambda: 0.1
  vf_coef: 2
evaluation:
  times: 5
