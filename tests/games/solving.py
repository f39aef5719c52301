"""Checking a solver against games played on the engine."""

import math

import numpy as np
import pytest

import zenv
from zenv.analysis.exact_values import solver_for, win_chances
from zenv.engine.chance import game_keys
from zenv.engine.lineup import Lineup
from zenv.engine.setup import Setup


def assert_simulated(exact_rate, rate, games):
    assert rate == pytest.approx(exact_rate, abs=4 * math.sqrt(0.25 / games))


def assert_match(game, agents, by_seat, games=400_000, **options):
    played = zenv.evaluate(game, agents, games, **options).agents[0]
    for exact_rate, rate in zip(by_seat, played.by_seat, strict=True):
        assert_simulated(exact_rate, rate, games / 2)


def exact(game, agent, other, rarest=1e-9, **options):
    solver = solver_for(Setup(game, options))
    agents = (zenv.load_agent(each, game, **options) for each in (agent, other))
    return solver.win_rates(*(solver.study(a.probabilities, rarest, max) for a in agents))


def rollouts(batch, row, action, games, agent="optimal"):
    """How often the actor wins after an action, if one agent then plays all seats."""
    setup = batch.setup
    worlds = batch.take(np.full(games, row))
    worlds.resample(worlds.rows, game_keys(int(row), worlds.rows))
    worlds.play(worlds.rows, np.full(games, action))
    Lineup([zenv.load_agent(agent, setup.game, **setup.stored_options)]).play_out(worlds)
    return worlds.states["won"][:, batch.states["actor"][row]].mean()


def assert_rollouts_agree(batch, games):
    chances = win_chances(batch, batch.rows)
    masks = batch.masks(batch.rows)
    assert (np.isnan(chances) == ~masks).all()
    for row, action in np.argwhere(masks):
        assert_simulated(chances[row, action], rollouts(batch, row, action, games), games)
