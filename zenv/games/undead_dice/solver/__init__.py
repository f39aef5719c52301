"""The exact solver for two-player Dice of the Undead with both decks off.

The only real decision is the hand. `turns` builds each hand's transition probabilities, `rounds`
solves a round by backward induction, and `solver` chains rounds into games.
"""
