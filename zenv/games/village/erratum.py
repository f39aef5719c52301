"""Recognising stored games that were recorded as won by a bomb before the first attack."""

from zenv.engine import Record
from zenv.engine.game import Erratum
from zenv.games.village.cards import RANKS
from zenv.games.village.state import DETONATE


def is_early_bomb(s: Record, action: int) -> bool:
    """Whether an action detonates a bomb before the first attack."""
    return not s.attacked and DETONATE <= action < DETONATE + RANKS


EARLY_BOMB = Erratum(is_early_bomb, "a bomb cannot win before the first attack")
