command: zenv fit-luck undead-dice -oplayers=2 --agent=ppo-v2 --steps=4000000 --seed=0
  --games=1000 --out=agents/undead-dice/win-chances/players-2 --overwrite
game: undead-dice
options:
  players: 2
  brains: 3
  green_deck: house
  red_deck: house
  max_turns: 2000
steps: 4000000
seed: 0
worlds: 175
agents:
- ppo-v2
- heuristic
games: 1000
saving: 23.8
milliseconds_per_game: 12.8
