# Results are from `zenv eval`, with 95% intervals, on games that played no part in choosing it.
game: zombie-dice
command: zenv train agents/zombie-dice/ppo/config.yaml
seed: 0
steps: 50003968
cpu_minutes: 5.3
machine: one core of an AMD EPYC
results:
- against: stop-at-2
  games: 100000
  seed: 2027
  win_rate: 0.59692
  interval:
  - 0.5939
  - 0.6
- against: heuristic
  games: 20000
  seed: 2027
  win_rate: 0.50855
  interval:
  - 0.5016
  - 0.5155
- against: optimal
  games: 20000
  seed: 2027
  win_rate: 0.50275
  interval:
  - 0.4958
  - 0.5097
exact:
  against_stop_at_2: 0.597731
  exploitability: 0.000515
