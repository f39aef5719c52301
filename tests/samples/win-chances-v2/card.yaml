command: zenv fit-luck zombie-dice -oplayers=3 --steps=2000000 --seed=0 --games=300
  --out=tests/samples/win-chances-v2 --overwrite
game: zombie-dice
options:
  players: 3
  goal: 13
  max_turns: 2000
steps: 2000000
seed: 0
worlds: 256
agents:
- ppo-v2
- heuristic
games: 300
saving: 16.5
milliseconds_per_game: 2.8
