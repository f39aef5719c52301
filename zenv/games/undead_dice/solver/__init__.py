"""Two-player Dice of the Undead with both decks off, exactly.

All that a player decides is the hand. `turns` lists where each hand leads, `rounds` works back from
the full boards, and `solver` chains rounds into games.
"""
