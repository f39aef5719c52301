"""The exact solver for two-player Zombie Dice, in two levels.

`turn` solves one turn, as an MDP over the dice, given the payoff of banking each number of brains.
`scoreboard` solves the game between turns, where a policy for a turn is just its distribution of
banked brains. `asking` tabulates an agent's policy in that form.
"""
