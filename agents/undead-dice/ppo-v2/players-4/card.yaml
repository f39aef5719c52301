# Results are from `zenv eval`, with 95% intervals, on games that played no part in choosing it.
game: undead-dice
players: 4
command: zenv train agents/undead-dice/ppo-v2/players-4/config.yaml
seed: 0
steps: 8028160
cpu_minutes: 1.3
machine: one core of an Intel Xeon (Ice Lake)
results:
- against: heuristic
  games: 100000
  seed: 2028
  win_rate: 0.26562
  interval:
  - 0.2629
  - 0.2684
