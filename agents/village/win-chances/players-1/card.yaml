command: zenv fit-luck village -oplayers=1 --agent=ppo-v2 --steps=12000000 --seed=0
  --games=1000 --out=agents/village/win-chances/players-1 --overwrite
game: village
options:
  players: 1
  reserve: 7
  zombie_pile: 20
  refill_cured: true
  overflow: lose
steps: 12000000
seed: 0
worlds: 173
agents:
- ppo-v2
games: 1000
saving: 42.9
milliseconds_per_game: 22.1
