command: zenv fit-luck village -oplayers=3 --steps=50000000 --seed=0 --games=1000
  --out=agents/village/win-chances/players-3 --overwrite
game: village
options:
  players: 3
  reserve: 4
  zombie_pile: 20
  refill_cured: true
  overflow: lose
steps: 50000000
seed: 0
worlds: 136
agents:
- ppo-v2
games: 1000
saving: 8.7
milliseconds_per_game: 27.2
