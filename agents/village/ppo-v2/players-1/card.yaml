# Results are from `zenv eval`, with 95% intervals, on games that played no part in choosing it.
game: village
players: 1
command: zenv train agents/village/ppo-v2/players-1/config.yaml
seed: 0
steps: 140017664
cpu_minutes: 24.7
machine: one core of an Intel Xeon (Ice Lake)
results:
- games: 100000
  seed: 2028
  win_rate: 0.44072
  interval:
  - 0.4376
  - 0.4438
  heuristic_win_rate: 0.33215
