command: zenv fit-luck village -oplayers=2 --agent=ppo-v2 --steps=8000000 --seed=0
  --games=1000 --out=agents/village/win-chances/players-2 --overwrite
game: village
options:
  players: 2
  reserve: 4
  zombie_pile: 20
  refill_cured: true
  overflow: lose
steps: 8000000
seed: 0
worlds: 165
agents:
- ppo-v2
games: 1000
saving: 8.5
milliseconds_per_game: 38.1
