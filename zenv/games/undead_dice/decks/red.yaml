# A red deck for Dice of the Undead. These cards are zenv's own, not the printed ones.
#
# A card has a name, copies (1 unless given) and up to 4 steps, in which n is 1 to 12:
#   gain n    fill n open spaces, or start an empty board
#   lose n    return n of your dice
#   strike n  return n dice of one opponent
#   plague n  every opponent returns n dice
#   gamble n  roll: 1 to 3 is lose n, 4 to 6 is gain n
#   swap      exchange boards with the next player
#   rotate    everybody takes the next player's board
#   purge     roll: all boards lose their dice of that value
version: 1
cards:
  - {name: Spare Part, copies: 4, steps: [gain 1]}
  - {name: Lightning, copies: 2, steps: [gain 2]}
  - {name: Grave Robber, copies: 3, steps: [strike 1, gain 1]}
  - {name: Sabotage, copies: 2, steps: [strike 2]}
  - {name: Plague, copies: 2, steps: [plague 1]}
  - {name: Body Swap, copies: 2, steps: [swap]}
  - {name: Carousel, copies: 1, steps: [rotate]}
  - {name: Purge, copies: 2, steps: [purge]}
  - {name: Gamble, copies: 2, steps: [gamble 2]}
