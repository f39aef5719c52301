version: 2
game: village
options: {players: 3, reserve: 4, zombie_pile: 20, refill_cured: true, overflow: lose}
reward: shaped
opponents:
- {agent: self}
all_seats: true
init: ppo-v2:players=1
steps: 12000000
network:
  kind: shared
  hidden: [128, 64]
  row_hidden: [48, 48]
  activation: relu
  separate_value: false
ppo:
  optimizer: soap
  precondition_frequency: 100
  learning_rate: {start: 0.002, end: 0.0}
  ent_coef: {start: 0.03, end: 0.003}
  gae_lambda: 0.6
  vf_coef: 10.0
evaluation: {times: 5, games: 2000}
seed: 0
