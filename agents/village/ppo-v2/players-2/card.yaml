# Results are from `zenv eval`, with 95% intervals, on games that played no part in choosing it.
game: village
players: 2
command: zenv train agents/village/ppo-v2/players-2/config.yaml
seed: 0
steps: 15007744
cpu_minutes: 3.1
machine: one core of an Intel Xeon (Ice Lake)
results:
- games: 100000
  seed: 2028
  win_rate: 0.36311
  interval:
  - 0.3601
  - 0.3661
  heuristic_win_rate: 0.10906
