# Results are from `zenv eval`, with 95% intervals, on games that played no part in choosing it.
game: village
command: zenv train agents/village/ppo/config.yaml
seed: 0
steps: 26001408
cpu_minutes: 11.5
machine: one core of an AMD EPYC
results:
- games: 100000
  seed: 2027
  win_rate: 0.39806
  interval:
  - 0.395
  - 0.4011
