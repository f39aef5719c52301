"""A seeded slice of the soak, which must reach every part of the rules.

Only games without a trained policy count towards that, so training one again cannot open a gap.
"""

import pytest

from tests import reference
from tests.reference import undead_dice, village, zombie_dice
from tests.soak import PAIRINGS, lockstep
from tests.soak.branches import Branches

pytestmark = pytest.mark.slow

SEED = 0


def play(game, first_slot, games, with_policies):
    slots = range(first_slot, first_slot + games)
    total = lockstep.Tally()
    for part in lockstep.in_parts(slots):
        total.add(lockstep.play(PAIRINGS[game], SEED, part, with_policies))
        if total.differences:
            pytest.fail(str(total.differences[0]), pytrace=False)
    return total


@pytest.mark.parametrize(
    ("game", "games"), [("village", 3000), ("zombie-dice", 2000), ("undead-dice", 1000)]
)
def test_tastes_and_bots_reach_every_ending_card_and_action_and_find_no_difference(game, games):
    tally = play(game, 0, games, with_policies=False)
    assert PAIRINGS[game].landmarks() - set(tally.reached) == set()


@pytest.mark.parametrize(
    ("game", "games"), [("village", 1000), ("zombie-dice", 750), ("undead-dice", 400)]
)
def test_trained_policies_find_no_difference(game, games):
    tally = play(game, 10_000, games, with_policies=True)
    assert tally.reached["agent", "ppo"] > 0
    assert tally.reached["agent", "ppo-v2"] > 0


def test_every_branch_of_the_references_is_taken():
    """Measuring slows the games down, so it has a few of its own."""
    branches = Branches(reference, village, zombie_dice, undead_dice)
    with branches.measuring():
        for game in PAIRINGS:
            play(game, 20_000, 200, with_policies=False)
    assert branches.missed() == []
