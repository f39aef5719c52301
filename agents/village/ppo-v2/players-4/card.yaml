# Results are from `zenv eval`, with 95% intervals, on games that played no part in choosing it.
game: village
players: 4
command: zenv train agents/village/ppo-v2/players-4/config.yaml
seed: 0
steps: 12025856
cpu_minutes: 3.2
machine: one core of an Intel Xeon (Ice Lake)
results:
- games: 100000
  seed: 2028
  win_rate: 0.34128
  interval:
  - 0.3383
  - 0.3442
  heuristic_win_rate: 0.2471
