variants:
  - {}
  - {players: 3, brains: 1, green_deck: none}
  - {players: 4, max_turns: 40}
  - {brains: 2, green_deck: none, red_deck: none}
  - players: 3
    green_deck:
      - {name: Strict, copies: 60, settings: {rolls: 9, pair: mixed, one_way: true, rot: true}}
      - {name: Loose, copies: 4, settings: {rolls: 1, wild: 3, rainbow: true, straight: must}}
    red_deck:
      - {name: Chaos, copies: 30, steps: [plague 2, rotate, gamble 12, strike 3]}
      - {name: Mending, copies: 33, steps: [lose 1, gain 4]}
      - {name: Blank, steps: []}
