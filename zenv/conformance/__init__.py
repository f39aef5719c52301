"""The checks that every game must pass: `zenv.check_game` and `zenv check`.

A check is a function of a `Sample` of random play. It raises `Fault` for what it finds.
"""
