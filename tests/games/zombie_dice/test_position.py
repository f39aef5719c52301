import numpy as np
import pytest

import zenv
from zenv import ZenvError
from zenv.games.zombie_dice.numbering import FORCED_STOP
from zenv.games.zombie_dice.solver.turn import dice_codes, the_turn


def position(**fields):
    return zenv.position("zombie-dice", fields)


def test_the_cup_and_the_brains_at_stake_follow_from_the_dice():
    view = position(scores=[9, 11], brains=[2, 1, 0], shotguns=[0, 0, 2], footprints=[1, 0, 0])
    assert (view.cup, view.turn_brains, view.seat, view.yet_to_play) == ((3, 3, 1), 3, 0, (0, 1))


def test_stopping_banks_the_brains_of_the_seat_that_is_given():
    world = position(scores=[9, 14, 2], seat=2, brains=[6, 0, 0]).world()
    world.play(world.rows, np.array([0]))
    assert world.states["score"][0, :3].tolist() == [14, 2, 15]
    assert world.states["won"][0, :3].tolist() == [0, 0, 1]


def test_a_tie_break_follows_from_the_scores():
    view = position(scores=[14, 3, 14, 16], seat=1)
    assert (view.tie_break, view.in_game, view.yet_to_play) == (1, (1, 0, 1, 1), (0, 0, 1, 0))


def test_the_seat_follows_from_who_is_yet_to_play():
    assert position(yet_to_play=[0, 1, 0, 0]).seat == 2


def test_with_no_dice_out_the_turn_is_about_to_begin():
    world = position(scores=[9, 11]).world()
    assert "Rolled     none" in world.text(0)
    assert zenv.load_agent("heuristic", "zombie-dice").act(world.view(0)) == 1


def test_the_turns_that_are_accepted_are_those_that_the_solver_reaches_by_the_rules():
    turn = the_turn()
    some = np.random.default_rng(0).choice(len(turn.positions), 40, replace=False)
    for s, code in zip(turn.positions[some], dice_codes(turn.positions[some]), strict=True):
        dice = dict(zip(("brains", "footprints", "shotguns"), s.showing, strict=True))
        accepted = []
        for brains in range(FORCED_STOP):
            try:
                accepted.append(position(turn_brains=brains, **dice).turn_brains)
            except ZenvError:
                continue
        assert accepted == np.flatnonzero(turn.node_of[code, :FORCED_STOP]).tolist()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"brains": [0, 0, 3], "shotguns": [0, 0, 1]}, "brains, shotguns: 4 red dice are out"),
        ({"shotguns": [1, 1, 1]}, "shotguns: .* bust"),
        ({"footprints": [2, 2, 0]}, "footprints: a roll leaves at most 3"),
        ({"brains": [2, 0, 0]}, "brains: a roll leaves at least 3 dice"),
        ({"brains": [3, 0, 0], "turn_brains": 2}, "turn_brains: .* has 3 dice$"),
        ({"brains": [3, 0, 0], "turn_brains": 9}, "turn_brains: .* would add 11 to 13"),
        ({"turn_brains": 12}, "turn_brains: .* has 0 dice"),
        ({"brains": [3, 0, 0], "cup": [6, 4, 3]}, r"cup\[green\]: .* make this 3, not 6"),
        ({"scores": [9, 14]}, "scores: with `seat` 0 the game is over"),
        ({"scores": [13, 5]}, "scores: the game is over"),
        ({"scores": [13, 14, 13]}, "scores: the game is over"),
        ({"tie_break": 1}, "tie_break: .* the actor has 0"),
        ({"in_game": [1, 0, 1]}, "in_game: nobody is left out"),
        ({"scores": [13, 13, 2], "in_game": [1, 1, 1]}, "in_game: a tie-break at 13"),
        ({"seat": 2}, "seat: with 2 players, this is at most 1"),
        ({"seat": 1, "yet_to_play": [0, 1]}, r"yet_to_play\[1\]"),
    ],
)
def test_impossible_positions_are_refused(fields, message):
    with pytest.raises(ZenvError, match=f"^{message}"):
        position(**fields)
