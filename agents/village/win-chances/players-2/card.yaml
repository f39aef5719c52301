command: zenv fit-luck village -oplayers=2 --steps=100000000 --seed=0 --games=1000
  --out=agents/village/win-chances/players-2 --overwrite
game: village
options:
  players: 2
  reserve: 4
  zombie_pile: 20
  refill_cured: true
  overflow: lose
steps: 100000000
seed: 0
worlds: 183
agents:
- ppo-v2
games: 1000
saving: 14.4
milliseconds_per_game: 21.6
