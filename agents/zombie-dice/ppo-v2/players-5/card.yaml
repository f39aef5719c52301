# Results are from `zenv eval`, with 95% intervals, on games that played no part in choosing it.
game: zombie-dice
players: 5
command: zenv train agents/zombie-dice/ppo-v2/players-5/config.yaml
seed: 0
steps: 25034752
cpu_minutes: 0.6
machine: one core of an Intel Xeon (Ice Lake)
results:
- against: heuristic
  games: 100000
  seed: 2028
  win_rate: 0.20735
  interval:
  - 0.2048
  - 0.2099
