# Results are from `zenv eval`, with 95% intervals, on games that played no part in choosing it.
# First: zenv train agents/village/ppo-v2/players-2/first-stage.yaml --out runs/village-2-first-stage
# The steps are those of the second stage, and the CPU time is that of both.
game: village
players: 2
command: zenv train agents/village/ppo-v2/players-2/config.yaml
seed: 0
steps: 160038912
cpu_minutes: 52.0
machine: one core of an AMD EPYC (Zen 5)
results:
- games: 100000
  seed: 2028
  win_rate: 0.40781
  interval:
  - 0.4048
  - 0.4109
  heuristic_win_rate: 0.10727
