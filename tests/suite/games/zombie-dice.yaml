variants:
  - {}
  - {players: 3, goal: 1}
  - {players: 8, goal: 5}
  - {goal: 50}
  - {players: 4, max_turns: 12}
stalling: [roll]
