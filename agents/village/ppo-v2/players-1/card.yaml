# Results are from `zenv eval`, with 95% intervals, on games that played no part in choosing it.
# First: zenv train agents/village/ppo-v2/players-1/first-stage.yaml --out runs/village-first-stage
# The steps are those of the second stage, and the CPU time is that of both.
game: village
players: 1
command: zenv train agents/village/ppo-v2/players-1/config.yaml
seed: 0
steps: 200015872
cpu_minutes: 48.4
machine: one core of an AMD EPYC (Zen 5)
results:
- games: 100000
  seed: 2028
  win_rate: 0.44117
  interval:
  - 0.4381
  - 0.4442
  heuristic_win_rate: 0.33205
