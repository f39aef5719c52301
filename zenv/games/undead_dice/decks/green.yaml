# A green deck for Dice of the Undead. These cards are zenv's own, not the printed ones.
#
# A card has a name, copies (1 unless given) and any of these settings, which hold for a round:
#   rolls     1 to 9 rolls a turn; 3 unless given
#   passing   false: no dice are passed
#   pair      same or mixed: the colours of a starting pair
#   one_way   true: a space is open only if the space before it is filled
#   wild      1 to 6: dice of this value fit as any value
#   straight  must or never: whether a straight draws a red card
#   rot       true: a turn that places nothing costs a die
#   rainbow   true: players take one die of each colour while they can
version: 1
cards:
  - {name: Haste, settings: {rolls: 2}}
  - {name: Overtime, settings: {rolls: 4}}
  - {name: Selfish, settings: {passing: false}}
  - {name: Purist, settings: {pair: same}}
  - {name: Mixer, settings: {pair: mixed}}
  - {name: One Way, settings: {one_way: true}}
  - {name: Lucky Six, settings: {wild: 6}}
  - {name: Lucky One, settings: {wild: 1}}
  - {name: Curiosity, settings: {straight: must}}
  - {name: Cold Feet, settings: {straight: never}}
  - {name: Rot, settings: {rot: true}}
  - {name: Rainbow, settings: {rainbow: true}}
