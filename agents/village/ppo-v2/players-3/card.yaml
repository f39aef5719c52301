# Results are from `zenv eval`, with 95% intervals, on games that played no part in choosing it.
game: village
players: 3
command: zenv train agents/village/ppo-v2/players-3/config.yaml
seed: 0
steps: 12025856
cpu_minutes: 3.1
machine: one core of an Intel Xeon (Ice Lake)
results:
- games: 100000
  seed: 2028
  win_rate: 0.43471
  interval:
  - 0.4316
  - 0.4378
  heuristic_win_rate: 0.26493
