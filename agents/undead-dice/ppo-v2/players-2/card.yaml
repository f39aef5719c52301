# Results are from `zenv eval`, with 95% intervals, on games that played no part in choosing it.
game: undead-dice
players: 2
command: zenv train agents/undead-dice/ppo-v2/players-2/config.yaml
seed: 0
steps: 300023808
cpu_minutes: 35.5
machine: two cores of an AMD EPYC (Zen 5), for 17.8 minutes
results:
- against: heuristic
  games: 100000
  seed: 2028
  win_rate: 0.55015
  interval:
  - 0.5471
  - 0.5532
