# Results are from `zenv eval`, with 95% intervals, on games that played no part in choosing it.
# First: zenv train agents/village/ppo-v2/players-4/first-stage.yaml --out runs/village-4-first-stage
# The steps are those of the second stage, and the CPU time is that of both.
game: village
players: 4
command: zenv train agents/village/ppo-v2/players-4/config.yaml
seed: 0
steps: 160038912
cpu_minutes: 51.9
machine: one core of an AMD EPYC (Zen 5)
results:
- games: 100000
  seed: 2028
  win_rate: 0.39753
  interval:
  - 0.3945
  - 0.4006
  heuristic_win_rate: 0.24401
