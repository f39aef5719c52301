# Results are from `zenv eval`, with 95% intervals, on games that played no part in choosing it.
game: undead-dice
players: 2
command: zenv train agents/undead-dice/ppo-v2/players-2/config.yaml
seed: 0
steps: 170000384
cpu_minutes: 18.9
machine: one core of an Intel Xeon (Ice Lake)
results:
- against: heuristic
  games: 100000
  seed: 2028
  win_rate: 0.54751
  interval:
  - 0.5444
  - 0.5506
