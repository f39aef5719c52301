# Five dice against seven, without cards, so that the solver can judge each hand.
#   zenv advise undead-dice examples/positions/undead-dice.yaml
version: 1
game: undead-dice
options: {green_deck: none, red_deck: none}
scores: [1, 2]
boards:
  - [3, 3, 4, 4, 5, 0, 0, 0, 0, 0, 0, 0]
  - [0, 0, 0, 2, 3, 3, 4, 4, 5, 5, 0, 0]
