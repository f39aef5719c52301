# Two behind, with three brains at stake and two shotguns: stop, or roll?
#   zenv advise zombie-dice examples/positions/zombie-dice.yaml
version: 1
game: zombie-dice
scores: [9, 11]
brains: {green: 2, yellow: 1}
shotguns: {red: 2}
