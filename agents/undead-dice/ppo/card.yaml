# Results are from `zenv eval`, with 95% intervals, on games that played no part in choosing it.
game: undead-dice
command: zenv train agents/undead-dice/ppo/config.yaml
seed: 0
steps: 24018944
cpu_minutes: 6.4
machine: one core of an AMD EPYC
results:
- against: heuristic
  games: 100000
  seed: 2027
  win_rate: 0.536
  interval:
  - 0.5329
  - 0.5391
- against: greedy
  games: 20000
  seed: 2027
  win_rate: 0.66395
  interval:
  - 0.6574
  - 0.6705
- against: random
  games: 20000
  seed: 2027
  win_rate: 0.92635
  interval:
  - 0.9226
  - 0.9299
