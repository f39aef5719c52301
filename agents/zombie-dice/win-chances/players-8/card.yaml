command: zenv fit-luck zombie-dice -oplayers=8 --agent=ppo-v2 --steps=12000000 --seed=0
  --games=1000 --out=agents/zombie-dice/win-chances/players-8 --overwrite
game: zombie-dice
options:
  players: 8
  goal: 13
  max_turns: 2000
steps: 12000000
seed: 0
worlds: 256
agents:
- ppo-v2
- heuristic
games: 1000
saving: 10.1
milliseconds_per_game: 5.8
