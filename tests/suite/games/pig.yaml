variants:
  - {}
  - {players: 4, goal: 15, max_turns: 20}
stalling: [roll]
