"""The `raw` encoding: it is complete, holds no estimate, and agrees with `features`."""

import numpy as np
import pytest

import zenv
from tests.games import from_raw
from zenv.conformance.sample import any_legal
from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.setup import Setup
from zenv.players.loading import resolve

SETUPS = [
    ("zombie-dice", {}),
    ("zombie-dice", {"players": 4, "goal": 2, "max_turns": 9}),
    ("undead-dice", {}),
    ("undead-dice", {"players": 4, "brains": 1}),
    ("undead-dice", {"players": 3, "green_deck": "none", "max_turns": 12}),
    ("village", {}),
    ("village", {"reserve": 13, "zombie_pile": 7, "refill_cured": False}),
    ("village", {"players": 3, "overflow": "discard"}),
]
ESTIMATES = {
    "bust_chance", "mean_gain", "mean_loss", "to_goal", "near_goal", "lead", "seats_to_goal",
    "hands", "spaces", "turn_outlook", "play_on", "card_outlook", "distance", "nearly_open",
    "passes", "green_traits", "red_steps", "uncovered", "stuck", "risk", "risk_without", "hope",
    "uncovered_reds", "uncovered_ranks", "lost_share", "slack", "cornered", "homeless",
}  # fmt: skip


def positions(setup, games=600):
    """Running games at all stages, from a mix of good and random moves."""
    rng = np.random.default_rng(0)
    batch = Batch.dealt(setup, game_keys(0, range(games)))
    moves = rng.integers(100, size=games) % rng.integers(1, 100, size=games) * 2
    heuristic = resolve("heuristic", setup)
    for move in range(moves.max()):
        rows = batch.running(np.flatnonzero(moves > move))
        before = batch.states[rows]
        is_random = rng.random(len(rows)) < 0.1
        at_random = any_legal(batch.masks(rows), rng)
        batch.play(rows, np.where(is_random, at_random, heuristic.choose(batch, rows)))
        is_over = batch.states["ending"][rows] != 0
        batch.states[rows[is_over]] = before[is_over]
    return batch.take(batch.running())


def fields_of(setup, encoding, observation):
    places = setup.encoder(encoding).layout.places()
    return {name: observation[indices] for name, indices in places.items()}


@pytest.mark.parametrize(("game", "options"), SETUPS)
def test_a_position_rebuilt_from_raw_has_the_same_moves_and_the_same_future(game, options):
    """Given the same random numbers, the two play out alike, so their chances are the same."""
    setup = Setup(game, options)
    real = positions(setup)
    rebuilt = Batch(setup, np.repeat(setup.blank, len(real)))
    rebuild = getattr(from_raw, game.replace("-", "_"))
    for record, observation in zip(rebuilt.states, real.observe(real.rows, "raw")[0], strict=True):
        rebuild(record, fields_of(setup, "raw", observation))
        setup.game.legal(record, record.legal)

    rng = np.random.default_rng(1)
    rows = real.rows
    for move in range(40):
        observations, masks = real.observe(rows, "raw")
        rebuilt_observations, rebuilt_masks = rebuilt.observe(rows, "raw")
        assert np.array_equal(masks, rebuilt_masks)
        assert np.array_equal(observations, rebuilt_observations)
        actions = any_legal(masks, rng)
        for batch in (real, rebuilt):
            batch.resample(rows, game_keys(move, rows))
            batch.play(rows, actions)
        assert np.array_equal(real.states["ending"], rebuilt.states["ending"])
        rows = real.running()


@pytest.mark.parametrize(("game", "options"), SETUPS)
def test_raw_has_no_estimate_and_agrees_with_the_features(game, options):
    setup = Setup(game, options)
    layout = setup.encoder("raw").layout
    assert not ESTIMATES & {name for field in layout.fields for name in (field.name, *field.labels)}
    batch = positions(setup, games=50)
    raw, features = (
        fields_of(setup, encoding, batch.observe(batch.rows, encoding)[0].T)
        for encoding in ("raw", "features")
    )
    if game == "village":
        labels = [setup.game.raw[0].labels, setup.game.features[0].labels]
        shared_columns = np.equal(*labels)
        assert shared_columns.sum() == 12
        for fields in (raw, features):
            for name in ("ranks", "hand_row", "b_row"):
                fields[name] = fields[name][..., shared_columns, :]
    shared = raw.keys() & features.keys()
    assert len(shared) > 10
    for name in shared:
        assert np.array_equal(raw[name], features[name]), name


@pytest.mark.parametrize(
    ("game", "option", "values"),
    [
        ("zombie-dice", "goal", [1, 13, 14, 50]),
        ("zombie-dice", "max_turns", [5, 2000, 2001]),
        ("undead-dice", "brains", [1, 3, 7]),
        ("undead-dice", "green_deck", ["house", "none"]),
        ("undead-dice", "red_deck", ["house", "none"]),
        ("undead-dice", "max_turns", [5, 2000]),
        ("village", "reserve", [1, 7, 13]),
        ("village", "zombie_pile", [1, 21, 22, 60]),  # 21 and 22 deal the same piles
        ("village", "refill_cured", [True, False]),
        ("village", "overflow", ["lose", "discard"]),
    ],
)
def test_raw_shows_every_option(game, option, values):
    env = zenv.pettingzoo_env(game, encoding="raw")
    seen = set()
    for value in values:
        env.reset(seed=0, options={option: value})
        seen.add(env.last()[0].tobytes())
    assert len(seen) == len(values)


def test_a_users_game_gets_its_view_and_its_options(python):
    script = """
import gymnasium, examples.pig
env = gymnasium.make("zenv/Pig-v0", encoding="raw", vary={"goal": [20, 60]})
plain = gymnasium.make("zenv/Pig-v0", goal=60)
raw, _ = env.reset(seed=0, options={"goal": 60})
features, _ = plain.reset(seed=0)
assert (raw[: len(features)] == features).all() and raw in env.observation_space
assert len({env.reset(seed=0, options={"goal": goal})[0].tobytes() for goal in (20, 21, 60)}) == 3
print(*env.unwrapped.layout.slices)"""
    assert {"goal", "max_turns"} <= set(python("-c", script).split())


def test_a_central_critic_gets_raw_too():
    env = zenv.self_play_env("village", 3, players=2, encoding="raw")
    observations, _ = env.reset(seed=0)
    assert np.array_equal(env.state()[:, 2:][:, : observations.shape[1]], observations)
    assert env.state()[0] in env.single_state_space
