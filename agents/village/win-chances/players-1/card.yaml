command: zenv fit-luck village -oplayers=1 --steps=20000000 --seed=0 --games=1000
  --out=agents/village/win-chances/players-1 --overwrite
game: village
options:
  players: 1
  reserve: 7
  zombie_pile: 20
  refill_cured: true
  overflow: lose
steps: 20000000
seed: 0
worlds: 195
agents:
- ppo-v2
games: 1000
saving: 33.2
milliseconds_per_game: 15.3
