command: zenv fit-luck undead-dice -oplayers=3 --agent=ppo-v2 --steps=4000000 --seed=0
  --games=1000 --out=agents/undead-dice/win-chances/players-3 --overwrite
game: undead-dice
options:
  players: 3
  brains: 2
  green_deck: house
  red_deck: house
  max_turns: 2000
steps: 4000000
seed: 0
worlds: 174
agents:
- ppo-v2
- heuristic
games: 1000
saving: 8.7
milliseconds_per_game: 24.2
