"""Transitions, models and the solver that any small game gets."""

import dataclasses
from pathlib import Path

import numpy as np
import pytest

import zenv
from examples.pig import PIG
from tests.games.solving import assert_match, assert_simulated
from zenv.engine.batch import Batch
from zenv.engine.solver import solver_for
from zenv.players.sources import SourceFile

PLAIN = {"green_deck": "none", "red_deck": "none", "brains": 1}
RACE = Path(__file__).with_name("race.py").read_text()


def views_in_play(game, count, **options):
    games = zenv.Simulator(game, count, seed=0, **options)
    for _ in range(4):
        games.step(games.actions("random"))
    return games.views(~games.done())


@pytest.mark.parametrize(
    ("game", "options"), [("zombie-dice", {"goal": 5}), ("undead-dice", PLAIN)]
)
def test_transitions_satisfy_the_bellman_equation_of_the_hand_written_solver(game, options):
    def values(views):
        batch = Batch.of_views(views)
        return solver_for(batch.setup).win_chances(batch, batch.rows)

    for view in views_in_play(game, 6, **options):
        seat = int(view.world().states["actor"][0])
        for action in view.legal_actions:
            outcomes = zenv.transitions(view, action)
            assert sum(each.probability for each in outcomes) == pytest.approx(1, abs=1e-12)
            running = [each for each in outcomes if each.view]
            best = np.nanmax(values([each.view for each in running]), axis=1) if running else []
            expected = sum(each.probability for each in outcomes if each.rewards[seat] > 0)
            for each, value in zip(running, best, strict=True):
                expected += each.probability * (value if each.actor == seat else 1 - value)
            assert values([view])[0, action] == pytest.approx(expected, abs=1e-5)


def test_a_roll_among_eight_players_leaves_out_less_than_1e_12():
    outcomes = zenv.transitions(views_in_play("zombie-dice", 1, players=8)[0], "roll")
    assert 0 <= 1 + 1e-14 - sum(each.probability for each in outcomes) < 1e-12
    assert len({(each.actor, each.view) for each in outcomes}) == len(outcomes)


@pytest.mark.parametrize("game", ["village", "undead-dice"])
def test_hidden_cards_are_refused_with_a_pointer_to_the_simulator(game):
    view = views_in_play(game, 1)[0]
    with pytest.raises(zenv.NoSolverError, match="Simulator"):
        zenv.transitions(view, view.legal_actions[0])


def test_views_of_one_position_are_one_key():
    views = zenv.Simulator("pig", 500, seed=0).views()
    assert len(set(views)) == len({repr(view) for view in views}) < 10


@pytest.mark.slow
def test_value_iteration_on_one_turn_of_zombie_dice_finds_the_solvers_brains():
    model = zenv.model("zombie-dice", one_turn=True)
    values = np.zeros(len(model.positions))
    for _ in range(200):
        q = model.rewards[:, :, 0] + np.stack([p @ values for p in model.transitions], axis=1)
        values = np.where(model.legal, q, -np.inf).max(axis=1)
    assert model.start @ values == pytest.approx(2.25915, abs=5e-6)


def test_a_models_rows_are_the_transitions():
    model = zenv.model("pig", goal=8)
    for row in range(0, len(model.positions), 37):
        view = model.positions[row]
        assert model.positions.index(view) == row
        for action in view.legal_actions:
            outcomes = zenv.transitions(view, action)
            going_on = sum(each.probability for each in outcomes if each.view)
            assert model.transitions[action][[row]].sum() == pytest.approx(going_on)
            rewards = sum(each.probability * np.array(each.rewards) for each in outcomes)
            np.testing.assert_allclose(model.rewards[row, action], rewards, atol=1e-12)


@pytest.mark.parametrize(
    ("goal", "published", "digits"),
    [(20, 0.615559, 6), pytest.param(100, 0.5306, 4, marks=pytest.mark.slow)],
)
def test_pig_has_the_published_value(goal, published, digits):
    """Those of OpenSpiel's value iteration, and of Neller and Presser (2004)."""
    assert round(zenv.solve("pig", goal=goal).first_seat_win_rate, digits) == published


def test_pig_gets_everything_that_needs_a_solver():
    judged = zenv.solve("pig", "hold-at-8", "optimal", goal=20)
    played = zenv.evaluate("pig", ["hold-at-8", "optimal"], 100_000, luck_adjusted=True, goal=20)
    assert_simulated(judged.win_rate, played.agents[0].win_rate, 100_000)
    rate = played.agents[0].adjusted
    assert (rate.method, abs(rate.win_rate - judged.win_rate) < 0.002) == ("solver", True)
    assert judged.exploitability >= 0.5 - judged.win_rate > 0
    review = zenv.review("pig", "hold-at-8", goal=20)
    assert review.exact
    assert review.total_cost == pytest.approx(0.5 - judged.win_rate, abs=1e-6)
    assert zenv.advise("pig", {"at_stake": 3}, goal=20).moves[0].win_chance > 0.5


@pytest.fixture
def race(tmp_path):
    def load(**changes):
        text = RACE
        for name, value in changes.items():
            assert f"\n{name} = " in text
            text = text.replace(f"\n{name} = ", f"\n{name} = {value}  # ")
        (tmp_path / "race.py").write_text(text)
        return SourceFile(tmp_path / "race.py").module.GAME

    return load


@pytest.mark.slow
def test_cycles_draws_and_extra_moves_come_out_as_they_are_played(race):
    game = race()
    solution = zenv.solve(game, "random", "optimal")
    assert_match(game, ["random", "optimal"], solution.by_seat)
    match = zenv.evaluate(game, ["optimal", "optimal"], 200_000)
    assert sum(agent.win_rate for agent in match.agents) < 0.95
    assert_simulated(solution.first_seat_win_rate, match.agents[0].by_seat[0], 100_000)


@pytest.mark.slow
def test_a_team_is_solved_for_its_common_chance(race):
    game = race(IS_TEAM=True)
    best = zenv.solve(game).first_seat_win_rate
    optimal, random = zenv.evaluate(game, ["optimal", "random"], 200_000).agents
    assert_simulated(best, optimal.win_rate, 200_000)
    assert random.ci_high < best


@pytest.mark.slow
def test_a_view_that_leaves_out_what_matters_is_reported(race):
    with pytest.raises(zenv.NoSolverError, match=r"view.*tired"):
        zenv.solve(race(SHOWS_TIRED=False))


def test_a_game_that_is_too_large_or_has_more_seats_is_refused(monkeypatch):
    monkeypatch.setattr("zenv.engine.exact.exploring.MAX_POSITIONS", 5000)
    with pytest.raises(zenv.NoSolverError, match="5,000 positions"):
        zenv.model(dataclasses.replace(PIG), goal=60)
    with pytest.raises(zenv.NoSolverError, match="players"):
        zenv.solve("pig", players=3, goal=5)


def test_a_simulators_seed_counts_when_it_loads_a_view():
    view = views_in_play("zombie-dice", 1)[0]

    def after_a_roll(**seed):
        games = zenv.Simulator("zombie-dice", **seed)
        games.load(view)
        games.step(np.array([view.action_names.index("roll")]))
        return games.view()

    assert len({after_a_roll(seed=seed) for seed in range(20)}) > 5
    assert len({after_a_roll() for _ in range(5)}) == 1
