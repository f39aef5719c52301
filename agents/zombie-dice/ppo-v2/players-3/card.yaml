# Results are from `zenv eval`, with 95% intervals, on games that played no part in choosing it.
game: zombie-dice
players: 3
command: zenv train agents/zombie-dice/ppo-v2/players-3/config.yaml
seed: 0
steps: 25034752
cpu_minutes: 0.8
machine: one core of an Intel Xeon (Ice Lake)
results:
- against: heuristic
  games: 100000
  seed: 2028
  win_rate: 0.33735
  interval:
  - 0.3344
  - 0.3403
