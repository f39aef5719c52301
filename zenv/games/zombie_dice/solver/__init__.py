"""Two-player Zombie Dice, exactly.

The game comes apart in two. Within a `turn`, the scores only set what each number of brains is
worth. On the `scoreboard`, a way of playing a turn is only its chances of banking each number.
"""
