# Results are from `zenv eval`, with 95% intervals, on games that played no part in choosing it.
game: undead-dice
players: 3
command: zenv train agents/undead-dice/ppo-v2/players-3/config.yaml
seed: 0
steps: 8028160
cpu_minutes: 1.2
machine: one core of an AMD EPYC (Zen 5)
results:
- against: heuristic
  games: 100000
  seed: 2028
  win_rate: 0.35959
  interval:
  - 0.3566
  - 0.3626
