"""Reading decks, and keeping their order secret."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import zenv
from tests.suite import assert_same, positions
from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.encodings import ENCODINGS
from zenv.engine.setup import Setup
from zenv.errors import ZenvError
from zenv.games.undead_dice import GAME
from zenv.games.undead_dice.sentences import describe

SAMPLES = Path(__file__).parents[2] / "samples"


@pytest.fixture
def read(tmp_path):
    def read(option, text):
        (tmp_path / "mine.yaml").write_bytes(text.encode())
        return Setup(GAME, {option: tmp_path / "mine.yaml"})

    return read


@pytest.mark.parametrize("option", GAME.house_files)
def test_a_house_file_given_as_a_users_deck_is_the_same_game(option):
    own = Setup(GAME, {option: str(GAME.house_files[option])})
    assert own.blank.tobytes() == Setup(GAME).blank.tobytes()


def test_version_1_files_are_read():
    files = {f"{colour}_deck": SAMPLES / f"{colour}-deck-v1.yaml" for colour in ("green", "red")}
    options = Setup(GAME, files).options
    assert [describe(card) for card in (*options.green_cards, *options.red_cards)] == [
        "1 roll a turn. A 3 fits as any value.",
        "No effect.",
        "Swap boards with the next player. Each opponent loses 2 dice.",
    ]


def test_stored_options_carry_the_deck_without_its_file(read, tmp_path):
    setup = read("red_deck", "- {name: Gift, copies: 64, steps: [gain 3]}")
    (tmp_path / "mine.yaml").unlink()
    stored = json.loads(json.dumps(setup.stored_options))
    assert (stored["green_deck"], stored["red_deck"]["cards"][0]["steps"]) == ("house", ["gain 3"])
    for again in (Setup(GAME, stored), pickle.loads(pickle.dumps(setup))):
        assert again == setup
        assert again.blank.tobytes() == setup.blank.tobytes()


@pytest.mark.slow
def test_a_trained_policy_carries_its_deck(read, tmp_path):
    setup = read("red_deck", "- {name: Gift, steps: [gain 3]}")
    evaluation = {"times": 0, "games": 2, "final_games": 2}
    config = {"game": GAME.name, "steps": 64, "num_envs": 2, "evaluation": evaluation}
    zenv.train(config, out=tmp_path / "run", red_deck=str(tmp_path / "mine.yaml"))
    (tmp_path / "mine.yaml").unlink()
    result = zenv.evaluate(GAME.name, [str(tmp_path / "run")], 2, **setup.stored_options)
    assert result.options == setup.stored_options
    assert b"Gift" in next((tmp_path / "run").glob("*.safetensors")).read_bytes()


def test_an_untidy_file_reads_like_a_clean_one(read):
    untidy = (
        "\ufeffCards:\r\n- NAME: Gift\r\n  Copies: '2'\r\n  steps: [GAIN  1, {lose: 2}, Swap]\r\n"
    )
    clean = "cards: [{name: Gift, copies: 2, steps: [gain 1, lose 2, swap]}]"
    assert read("red_deck", untidy) == read("red_deck", clean)


def test_64_different_cards_play_on_the_same_compiled_code():
    green = [{"name": n, "settings": {"rolls": 1 + n % 9, "wild": 1 + n % 6}} for n in range(64)]
    red = [{"name": n, "steps": [f"gain {1 + n % 12}", "purge"] * 2} for n in range(64)]
    _, finished = positions(GAME, {"green_deck": green, "red_deck": red})
    assert finished.setup.kernels is Setup(GAME).kernels
    assert (finished.states["won"].sum(axis=1) == 1).all()


@pytest.mark.parametrize(
    ("option", "card", "cause"),
    [
        ("green_deck", "settings: {rols: 2}", "unknown setting 'rols'. Did you mean 'rolls'"),
        ("green_deck", "settings: {rolls: 0}", "rolls: 0 is not a whole number from 1 to 9"),
        ("green_deck", "settings: {wild: 7}", "wild: 7 is not a whole number from 1 to 6"),
        ("green_deck", "settings: {pair: odd}", "Choose from: any, same, mixed"),
        ("green_deck", "settings: {rot: often}", "rot: input should be a valid boolean"),
        ("green_deck", "settings: {rainbow: true, pair: same}", "no board can be started"),
        ("green_deck", "steps: [swap]", "unknown key 'steps'"),
        ("red_deck", "steps: [steal 1]", "unknown step 'steal'"),
        ("red_deck", "steps: [gain 13]", "gain: '13' is not a whole number from 1 to 12"),
        ("red_deck", "steps: [gain]", "gain needs a number"),
        ("red_deck", "steps: [swap 2]", "swap takes no number"),
        ("red_deck", "steps: [3]", "3 is not a step such as"),
        ("red_deck", "steps: [swap, swap, swap, swap, swap]", "at most 4 steps"),
        ("red_deck", "copies: 2", "steps: this key is missing"),
        ("red_deck", "copies: 0, steps: []", "copies: 0 is not a whole number from 1 to 64"),
        ("green_deck", "copies: 1}, {name: Odd One", "used twice"),
        ("green_deck", "copies: 1", None),
    ],
)
def test_a_bad_card_is_refused_with_the_file_and_its_name(read, option, card, cause):
    first = "" if cause else "{name: Many, copies: 64}, "
    with pytest.raises(ZenvError, match=cause or "limit of 64 cards") as error:
        read(option, f"cards: [{first}{{name: Odd One, {card}}}]")
    assert "mine.yaml: card 'Odd One'" in str(error.value)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no cards"),
        ("cards: []", "no cards"),
        ("cards: [{copies: 2}]", "card number 1: name: this key is missing"),
        ('cards: [{name: "\\e[2J"}]', "printable"),
        ("cards: [Haste]", "card number 1: expected keys"),
        ("just words", "expected keys"),
        ("{version: 2, suits: []}", "format version 2.*upgrade zenv"),
    ],
)
def test_a_bad_file_is_refused(read, text, cause):
    with pytest.raises(ZenvError, match=f"green_deck: .*mine.yaml: .*{cause}"):
        read("green_deck", text)


@pytest.mark.parametrize("value", ["huose", 3, True, "", "a\0b", "x" * 5000])
def test_a_bad_deck_option_says_what_is_accepted(value):
    with pytest.raises(ZenvError, match="'house', 'none' or the path of a YAML file"):
        Setup(GAME, {"red_deck": value})


def test_nothing_depends_on_the_order_of_the_unseen_cards():
    real, _ = positions(GAME, {"players": 3})
    other = real.take(real.rows)
    rng = np.random.default_rng(0)
    for s in other.states:
        for pile, unseen in zip(s.piles, s.unseen, strict=True):
            rng.shuffle(pile[:unseen])
    assert (other.states["piles"] != real.states["piles"]).any(axis=(1, 2)).all()

    for encoding in ENCODINGS:
        assert_same(other.observe(other.rows, encoding), real.observe(real.rows, encoding))
    for batch in (real, other):
        batch.resample(batch.rows, game_keys(5, batch.rows))
    assert (other.states == real.states).all()


@pytest.mark.parametrize(("deck", "fields"), [(0, ["traits"]), (1, ["steps", "amounts"])])
def test_the_view_tells_exactly_which_house_cards_are_unseen(deck, fields):
    batch, _ = positions(GAME, {"brains": 7}, games=100, keep=5000)
    observations, _ = batch.observe(batch.rows, "dict")
    tallies = np.hstack([observations[f"{('green', 'red')[deck]}_{name}"] for name in fields])
    piles = [tuple(sorted(s.piles[deck, : s.unseen[deck]])) for s in batch.states]
    told = list(map(tuple, tallies))
    assert len(set(piles)) == len(set(told)) == len(set(zip(piles, told, strict=True))) > 500


def test_every_card_is_equally_likely_to_open_a_game():
    games = 24_000
    batch = Batch.dealt(Setup(GAME), game_keys(0, np.arange(games)))
    counts = np.bincount(batch.states["face_up"][:, 0], minlength=12)
    assert abs(counts - games / 12).max() < 4 * np.sqrt(games / 12)
