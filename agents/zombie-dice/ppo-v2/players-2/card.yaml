# Results are from `zenv eval`, with 95% intervals, on games that played no part in choosing it.
game: zombie-dice
players: 2
command: zenv train agents/zombie-dice/ppo-v2/players-2/config.yaml
seed: 0
steps: 130023424
cpu_minutes: 2.9
machine: one core of an Intel Xeon (Ice Lake)
results:
- against: heuristic
  games: 100000
  seed: 2028
  win_rate: 0.50705
  interval:
  - 0.504
  - 0.5101
- against: stop-at-2
  games: 100000
  seed: 2028
  win_rate: 0.59615
  interval:
  - 0.5931
  - 0.5992
exact:
  against_stop_at_2: 0.597052
  exploitability: 0.000273
