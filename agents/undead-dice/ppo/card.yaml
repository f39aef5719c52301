# Results are from `zenv eval`, with 95% intervals, on games that played no part in choosing it.
game: undead-dice
command: zenv train agents/undead-dice/ppo/config.yaml
seed: 0
steps: 105021440
cpu_minutes: 23.8
machine: one core of an AMD EPYC
results:
- against: heuristic
  games: 100000
  seed: 2027
  win_rate: 0.54346
  interval:
  - 0.5404
  - 0.5465
- against: greedy
  games: 20000
  seed: 2027
  win_rate: 0.6747
  interval:
  - 0.6682
  - 0.6812
- against: random
  games: 20000
  seed: 2027
  win_rate: 0.92865
  interval:
  - 0.925
  - 0.9321
