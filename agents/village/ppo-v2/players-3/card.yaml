# Results are from `zenv eval`, with 95% intervals, on games that played no part in choosing it.
# First: zenv train agents/village/ppo-v2/players-3/first-stage.yaml --out runs/village-3-first-stage
# The steps are those of the second stage, and the CPU time is that of both.
game: village
players: 3
command: zenv train agents/village/ppo-v2/players-3/config.yaml
seed: 0
steps: 160038912
cpu_minutes: 40.7
machine: one core of an AMD EPYC (Zen 5)
results:
- games: 100000
  seed: 2028
  win_rate: 0.47671
  interval:
  - 0.4736
  - 0.4798
  heuristic_win_rate: 0.26293
