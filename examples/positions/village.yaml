# A black king has been drawn: cure one of the two red kings, or bank it and make a bomb?
#   zenv advise village examples/positions/village.yaml
version: 1
game: village
hand_rank: 12 # ranks count from 0, the ace
showing: {K: 2, 5: 1, 9: 1, J: 1}
pile_reds: {K: 2, 3: 1, 7: 2}
pile_blacks: {9: 1}
b_rank: 4
b_black: true
cards_left: {A: 26, B: 31}
