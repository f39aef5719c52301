"""The defaults and limits of each game's options, which are part of its id."""

import pytest

import zenv


def options_of(game, **given):
    return zenv.Simulator(game, **given).view().options


@pytest.mark.parametrize(
    ("game", "defaults"),
    [
        ("zombie-dice", {"players": 2, "goal": 13, "max_turns": 2000}),
        ("undead-dice", {"players": 2, "brains": 3, "green_deck": "house", "red_deck": "house",
                         "max_turns": 2000}),
        ("village", {"players": 1, "reserve": 7, "zombie_pile": 20, "refill_cured": True,
                     "overflow": "lose"}),
    ],
)  # fmt: skip
def test_the_defaults_are_those_of_the_rules(game, defaults):
    assert options_of(game) == defaults


@pytest.mark.parametrize(
    ("game", "option", "least", "most"),
    [
        ("zombie-dice", "players", 2, 8),
        ("zombie-dice", "goal", 1, 50),
        ("undead-dice", "players", 2, 4),
        ("undead-dice", "brains", 1, 7),
        ("village", "players", 1, 4),
        ("village", "reserve", 1, 13),
        ("village", "zombie_pile", 1, 60),
    ],
)
def test_an_option_takes_both_ends_of_its_range_and_no_more(game, option, least, most):
    for value in (least, most):
        assert options_of(game, **{option: value})[option] == value
    for value in (least - 1, most + 1):
        with pytest.raises(zenv.ZenvError, match=f"{option}: {value} is not"):
            options_of(game, **{option: value})
