# Results are from `zenv eval`, with 95% intervals, on games that played no part in choosing it.
game: undead-dice
command: zenv train agents/undead-dice/ppo/config.yaml
seed: 0
steps: 36012032
cpu_minutes: 8.6
machine: one core of an AMD EPYC
results:
- against: heuristic
  games: 100000
  seed: 2027
  win_rate: 0.51846
  interval:
  - 0.5154
  - 0.5216
- against: greedy
  games: 20000
  seed: 2027
  win_rate: 0.65065
  interval:
  - 0.644
  - 0.6572
- against: random
  games: 20000
  seed: 2027
  win_rate: 0.92145
  interval:
  - 0.9176
  - 0.9251
