"""The engine against the plain rules in `tests/reference`, move for move.

`python -m tests.soak` plays the long run, and `test_slice.py` a short one.
"""

from tests.soak.undead_dice import UndeadDicePairing
from tests.soak.village import VillagePairing
from tests.soak.zombie_dice import ZombieDicePairing

PAIRINGS = {each.game: each for each in (VillagePairing, ZombieDicePairing, UndeadDicePairing)}
