import numpy as np
import pytest

import zenv
from tests.games.zombie_dice.positions import assert_rate, position, showing
from zenv.games.zombie_dice.rules import ROLL, STOP


@pytest.mark.parametrize(
    ("bot", "fields", "action"),
    [
        ("stop-at-1", {"showing": showing(shotguns=(1, 0, 0))}, STOP),
        ("stop-at-2", {"showing": showing(shotguns=(1, 0, 0)), "turn_brains": 20}, ROLL),
        ("stop-at-2", {"showing": showing(shotguns=(1, 0, 1)), "score": (0, 20)}, STOP),
        ("brains-4", {"turn_brains": 3}, ROLL),
        ("brains-4", {"turn_brains": 4}, STOP),
        (
            "cup-reader",
            {"showing": showing((0, 0, 0), (3, 0, 0), (0, 0, 2)), "turn_brains": 2},
            ROLL,
        ),
        (
            "cup-reader",
            {"showing": showing((0, 0, 0), (0, 0, 3), (2, 0, 0)), "turn_brains": 1},
            STOP,
        ),
        ("heuristic", {"actor": 1, "score": (13, 12), "turn_brains": 2}, STOP),
    ],
)
def test_bots_choose_the_expected_action_in_given_positions(bot, fields, action):
    assert zenv.load_agent(bot, "zombie-dice").act(position(**fields).view(0)) == action


def test_the_heuristic_banks_earlier_when_ahead_than_when_behind():
    heuristic = zenv.load_agent("heuristic", "zombie-dice")
    dice = showing(brains=(2, 0, 0), shotguns=(0, 1, 0))

    def brains_to_stop(score):
        positions = (
            position(cup=(4, 3, 3), showing=dice, score=score, turn_brains=brains)
            for brains in range(2, 20)
        )
        return 2 + heuristic.act([batch.view(0) for batch in positions]).index(STOP)

    assert brains_to_stop((7, 0)) < brains_to_stop((0, 0)) < brains_to_stop((0, 11))


def test_random_stops_as_often_as_it_rolls():
    assert_rate(zenv.Simulator("zombie-dice", 20_000, seed=0).actions("random") == STOP, 0.5)


def test_the_heuristic_never_stops_on_a_certain_loss():
    hopeless = showing(footprints=(0, 0, 3), shotguns=(2, 0, 0))
    for actor in range(3):
        batch = position(players=3, actor=actor, showing=hopeless, turn_brains=15, tie_break=1)
        batch.states["score"][0, :3] = np.where(np.arange(3) == actor, 0, 16)
        assert zenv.load_agent("heuristic", "zombie-dice", players=3).act(batch.view(0)) == ROLL


@pytest.mark.parametrize(
    ("stronger", "weaker"),
    [
        ("stop-at-2", "random"),
        ("cup-reader", "stop-at-2"),
        ("heuristic", "cup-reader"),
        ("agents/zombie_dice_bot.py:act", "stop-at-1"),
    ],
)
def test_bots_rank_as_described(stronger, weaker):
    games = 500 if ".py" in stronger else 40_000
    assert zenv.evaluate("zombie-dice", [stronger, weaker], games).agents[0].ci_low > 0.5
