command: zenv fit-luck undead-dice -oplayers=4 --agent=heuristic --steps=40000000
  --seed=0 --games=1000 --out=agents/undead-dice/win-chances/players-4 --overwrite
game: undead-dice
options:
  players: 4
  brains: 2
  green_deck: house
  red_deck: house
  max_turns: 2000
steps: 40000000
seed: 0
worlds: 110
agents:
- ppo-v2
- heuristic
games: 1000
saving: 9.7
milliseconds_per_game: 14.1
