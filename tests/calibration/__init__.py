"""How often each interval and verdict that zenv prints is right, in real games.

`python -m tests.calibration` runs all of `cases.CASES`, and `test_slice.py` a few of them.

To cover another command, write a `checking.Case` whose `claims` calls it once, and add rows to
`cases.py`. Its figures then get rows of their own in the printed table.
"""
