"""What `zenv.position` does for every game: reading values and files, and guarding the hook."""

import dataclasses

import numpy as np
import pytest

import zenv
from tests.conftest import ROOT
from tests.suite.test_by_hand import fields_of
from zenv import ZenvError
from zenv.engine._numba.jit import interpreted
from zenv.engine.game import find_game

ZOMBIE_DICE = find_game("zombie-dice")
FIELDS = {"scores": [9, 11], "turn_brains": 3, "brains": [2, 1, 0], "shotguns": [0, 0, 2]}


def test_values_may_be_typed_in_many_ways():
    typed = {
        "Scores": np.array([9.0, 11.0]),
        "turn-brains": "3",
        "BRAINS": {"Green": np.int8(2), "yellow": 1},
        "shotguns": (0, 0, 2),
        "tie break": False,
    }
    expected = fields_of(zenv.position("zombie-dice", FIELDS))
    assert fields_of(zenv.position("zombie-dice", typed)) == expected


def test_labels_name_the_rows_of_a_field_too():
    view = zenv.position("village", {"pile_reds": [{"k": [3, 1]}, {10: 2}]})
    assert (view.pile_reds[0][12], view.pile_reds[1][9]) == ((3, 1, 0), (2, 0, 0))
    assert np.sum(view.pile_reds) == 6


def test_fields_give_the_options_that_are_not_chosen():
    options = zenv.position("zombie-dice", {"scores": [1, 2, 3], "goal": 5}, max_turns=9).options
    assert options == {"players": 3, "goal": 5, "max_turns": 9}


def test_the_same_position_has_the_same_future_and_another_does_not():
    def stream(**changes):
        return zenv.position("zombie-dice", FIELDS | changes).world().states["dice_stream"][0]

    assert stream() == stream(cup=[4, 3, 1]) != stream(scores=[9, 10])


@pytest.mark.parametrize(
    ("fields", "options", "message"),
    [
        ({"score": [1, 2]}, {}, "unknown field 'score'. Did you mean 'scores'"),
        ({3: 1}, {}, "unknown field 3"),
        ({"Players": 3}, {}, "'Players' is an option"),
        ({"seat": 0, "SEAT": 0}, {}, "the field 'seat' appears twice"),
        ({"scores": 4}, {}, "scores: this describes 1 seat, and zombie-dice is for 2 to 8"),
        ({"scores": []}, {}, "scores: this describes 0 seats"),
        ({"scores": [1, 2]}, {"players": 3}, "scores: expected a list of 3, one for each seat"),
        ({"scores": [1, 2], "in_game": [1] * 3}, {}, "in_game: expected a list of 2"),
        ({"scores": [1, [2]]}, {}, r"scores\[1\]: \[2\] is not a whole number"),
        ({"scores": [1, -1]}, {}, r"scores\[1\]: -1 is not a whole number from 0 to 10,000"),
        ({"scores": [2**70, 0]}, {}, r"scores\[0\]: .* from 0 to 10,000"),
        ({"brains": [2.5, 1, 0]}, {}, r"brains\[green\]: 2.5 is not a whole number"),
        ({"brains": [float("nan"), 1, 0]}, {}, r"brains\[green\]: nan"),
        ({"brains": "210"}, {}, r"brains: expected a list of 3, or values by name \(green"),
        ({"brains": {"gren": 3}}, {}, "brains: unknown name 'gren'. Did you mean 'green'"),
        ({"brains": {"red": 3, "Red": 3}}, {}, "brains: a name appears twice"),
        ({"turn_brains": None}, {}, "turn_brains: None is not a whole number"),
        ({"turn_brains": True}, {}, "turn_brains: True is not a whole number"),
        ({"goal": 5}, {"goal": 6}, "goal: the other fields and the options make this 6, not 5"),
        ([1, 2], {}, "fields: give a dict"),
    ],
)
def test_mistakes_are_named(fields, options, message):
    with pytest.raises(ZenvError, match=f"^{message}"):
        zenv.position("zombie-dice", fields, **options)


def test_the_stored_sample_opens_and_options_take_the_place_of_its_own():
    path = ROOT / "tests/samples/position-v1.yaml"
    view = zenv.position("zombie-dice", path)
    assert view.options == {"players": 3, "goal": 5, "max_turns": 500}
    assert (view.seat, view.scores, view.cup) == (2, (3, 6, 0), (4, 3, 1))
    assert zenv.position("zombie-dice", str(path), Max_Turns=7).options["max_turns"] == 7


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Version: 2\nnew: 1", "this position has format version 2"),
        ("version: 0", "version: 0 is not a whole number"),
        ("game: village", "this is a position of village, not zombie-dice"),
        ("options: [1]", "options: input should be a valid dictionary"),
        ("options: {gaol: 5}", "zombie-dice: unknown option 'gaol'"),
        ("shotguns: [3, 0, 0]", "shotguns: "),
        ("- 1", "expected fields with values"),
        ("", "expected fields with values"),
    ],
)
def test_a_mistake_in_a_file_names_the_file(tmp_path, text, message):
    path = tmp_path / "mine.yaml"
    path.write_text(text)
    with pytest.raises(ZenvError, match=f"mine.yaml: {message}"):
        zenv.position("zombie-dice", path)


def writing(**values):
    def arrange(s, fields, options):
        for name, value in values.items():
            s[name] = value
        return 0

    return arrange


@pytest.mark.parametrize(
    ("arrange", "message"),
    [
        (None, "takes no positions by hand: its Game has no `arrange`"),
        (lambda s, fields, options: None, "arrange returned None, not the observer's seat"),
        (writing(showing=9), "outside the game's limits"),
        (writing(ending=3), "the game is over"),
    ],
)
def test_a_missing_or_faulty_arrange_function_is_reported(arrange, message):
    with interpreted(), pytest.raises(ZenvError, match=message):  # a new Game would be compiled
        zenv.position(dataclasses.replace(ZOMBIE_DICE, arrange=arrange), {})
