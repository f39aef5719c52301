command: zenv fit-luck village -oplayers=4 --steps=50000000 --seed=0 --games=1000
  --out=agents/village/win-chances/players-4 --overwrite
game: village
options:
  players: 4
  reserve: 4
  zombie_pile: 20
  refill_cured: true
  overflow: lose
steps: 50000000
seed: 0
worlds: 119
agents:
- ppo-v2
games: 1000
saving: 17.3
milliseconds_per_game: 24.5
