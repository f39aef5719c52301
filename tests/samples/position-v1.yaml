version: 1
game: zombie-dice
options: {max_turns: 500}
goal: 5
seat: 2
scores: [3, 6, 0]
brains: [2, 1, 0]
shotguns: {red: 2}
