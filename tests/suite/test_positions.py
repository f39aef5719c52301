"""What must hold in every position of every game."""

import dataclasses
import json

import numpy as np
import pytest

import zenv
from tests.suite import (
    any_legal,
    assert_same,
    entry,
    every_game,
    every_variant,
    positions,
    quick_bots,
)
from zenv.engine.chance import game_keys
from zenv.engine.encodings import ENCODINGS, select
from zenv.engine.state import FORFEIT


def solver_free_bots(setup):
    names = quick_bots(setup.game)
    return [zenv.load_agent(name, setup.game, **setup.stored_options) for name in names]


@every_variant
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_observations_stay_inside_their_space(game, options, encoding):
    for batch in positions(game, options, keep=60):
        space = batch.setup.encoder(encoding).space()
        for seat in range(batch.setup.players):
            observations, _ = batch.observe(batch.rows, encoding, seat)
            assert all(select(observations, row) in space for row in batch.rows)


@every_variant
def test_every_legal_action_works_and_no_other_does(game, options):
    running, finished = positions(game, options)
    masks = running.masks(running.rows)
    assert masks.any(axis=1).all()
    for action in range(masks.shape[1]):
        after = running.take(running.rows)
        after.play(after.rows, np.full(len(after), action))
        assert_same(after.states["ending"] != FORFEIT, masks[:, action])
        assert after.masks(after.rows).any(axis=1).all()
    only_action_0 = np.eye(masks.shape[1], dtype=bool)[0]
    assert (finished.masks(finished.rows) == only_action_0).all()


@every_variant
def test_bots_play_legal_actions(game, options):
    running, _ = positions(game, options)
    for bot in solver_free_bots(running.setup):
        actions = bot.choose(running, running.rows)
        assert running.masks(running.rows)[running.rows, actions].all(), bot.name


@every_variant
def test_nothing_that_a_player_sees_depends_on_what_is_hidden(game, options):
    real, _ = positions(game, options, keep=150)
    other = real.take(real.rows)
    other.resample(other.rows, game_keys(1, other.rows))
    other.states["bot_stream"] = real.states["bot_stream"]
    assert (other.states["dice_stream"] != real.states["dice_stream"]).all()

    for encoding in ENCODINGS:
        for seat in range(real.setup.players):
            assert_same(*(batch.observe(batch.rows, encoding, seat) for batch in (real, other)))
    for row in real.rows:
        assert real.text(row) == other.text(row)
        assert real.scene(row) == other.scene(row)
        # Even the made-up world inside a view is the same, so a bot has nothing to dig for.
        assert_same(*(batch.view(row).world().states for batch in (real, other)))
    for bot in solver_free_bots(real.setup):
        assert_same(bot.choose(real, real.rows), bot.choose(other, other.rows))


@every_variant
def test_logging_events_does_not_change_the_game(game, options):
    plain, _ = positions(game, options, keep=40)
    logged = plain.take(plain.rows)
    actions = any_legal(plain.masks(plain.rows), np.random.default_rng(0))
    plain.play(plain.rows, actions)
    setup, names = plain.setup, list("ABCDEFGH")[: plain.setup.players]
    for row, action in enumerate(actions):
        for event in logged.play_logged(row, action):
            assert isinstance(setup.game.drawing.narrate(event, names, setup.options), str)
            json.dumps(dataclasses.asdict(setup.game.drawing.scene(event.state, setup.options)))
    assert_same(plain.states, logged.states)


@every_variant
def test_pictures_have_one_size_and_follow_the_game(game, options):
    running, finished = positions(game, options, keep=3)
    pictures = [*map(running.picture, running.rows), finished.picture(0)]
    assert len({picture.shape for picture in pictures}) == 1
    assert pictures[0].dtype == np.uint8
    assert len({picture.tobytes() for picture in pictures}) > 1


@every_variant
def test_payoffs_follow_the_result(game, options):
    running, finished = positions(game, options)
    assert not running.collect_rewards(running.rows).any()
    players = finished.setup.players
    for s, payoffs in zip(finished.states, finished.collect_rewards(finished.rows), strict=True):
        won = s["won"][:players].astype(bool)
        if finished.setup.endings[s["ending"]] == "truncated":
            expected = np.zeros(players)
        elif finished.setup.game.cooperative:
            expected = np.full(players, 1 if won.all() else -1)
        else:
            assert won.sum() == 1
            expected = np.where(won, 1, -1 / (players - 1))
        assert_same(payoffs, expected)


@every_game
def test_players_who_never_finish_are_truncated(game):
    limited = "max_turns" in zenv.catalogue.find_game(game).options.model_fields
    games = zenv.Simulator(game, 20, seed=0, **({"max_turns": 2} if limited else {}))
    stalling = np.isin(games.action_names, entry(game).get("stalling", ()))
    for _ in range(5000):
        if games.done().all():
            break
        games.step((games.masks() * (1 + stalling)).argmax(axis=1))
    assert games.done().all()
    if limited:
        assert set(games.endings()) == {"truncated"}
        assert not games.outcomes().any()


@every_game
def test_layouts_depend_on_the_number_of_players_alone(game):
    spaces = {}
    for options in entry(game)["variants"]:
        setup = positions(game, options, games=1)[0].setup
        layout = [setup.encoder(encoding).space() for encoding in ENCODINGS], setup.action_names
        assert spaces.setdefault(setup.players, layout) == layout
