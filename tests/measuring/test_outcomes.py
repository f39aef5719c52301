"""Draws, shared wins, cut-offs and forfeits are counted as the true odds of High Roll have it."""

import csv
import itertools
import math
from collections import Counter

import numpy as np
import pytest

import zenv
from tests.high_roll import odds
from tests.high_roll.flawed import Flaw, load
from tests.high_roll.game import RIVALS, TEAM
from tests.high_roll.networks import small_network

GAMES = 24_000  # whole cycles of every number of seatings
TIES = "share", "draw", "nobody", "again"
TABLES = [(RIVALS, 1), (RIVALS, 2), (RIVALS, 3), (RIVALS, 4), (TEAM, 1), (TEAM, 3)]
FORFEITER = Flaw("keep-5", 0.1)

every_table = pytest.mark.parametrize(("game", "players"), TABLES, ids=str)
every_tie = pytest.mark.parametrize("ties", TIES)


def is_team(game, players):
    return game.cooperative or players == 1


def near(rate, games=GAMES):
    """Within four standard errors of a fair coin's, or exactly 0."""
    return pytest.approx(rate, abs=2 / math.sqrt(games) * (rate != 0))


def assert_holds(estimate, truth):
    """Within twice the 95% margin."""
    assert abs(estimate.value - truth) <= estimate.width


def assert_counted(found, truth):
    assert found.win_rate == near(truth.wins, found.games)
    assert found.score == near(truth.score, found.games)
    assert found.draws / found.games == near(truth.draws, found.games)
    assert found.shared_wins / found.games == near(truth.shared_wins, found.games)
    assert found.ci_low <= found.win_rate <= found.ci_high
    assert found.score_ci_low <= found.score <= found.score_ci_high


def assert_adjusted(found, truth):
    assert_holds(found.adjusted.rates.win_rate, truth.wins)
    assert_holds(found.adjusted.rates.score, truth.score)


def evaluate(game, agents, players, ties, games=GAMES, **arguments):
    """With a limit of one round, a tie that would be played again is cut off."""
    options = {"players": players, "ties": ties, "max_turns": 1}
    return zenv.evaluate(game, load(agents, game, options), games, options=options, **arguments)


def tournament(game, agents, players, ties="draw", games=GAMES, **arguments):
    options = {"players": players, "ties": ties, "max_turns": 1}
    return zenv.tournament(game, load(agents, game, options), games, options=options, **arguments)


def match_odds(game, agents, players, ties):
    """The true rates for each row of a match of two agents."""
    rules = {"ties": ties, "max_turns": 1}
    if is_team(game, players):
        return [odds.rates([agent], 0, [[0] * players], True, **rules) for agent in agents]
    seated = [agents[0], *[agents[1]] * (players - 1)]
    seatings = odds.rotations(range(players))
    return [odds.rates(seated, row, seatings, False, **rules) for row in range(players)]


def test_the_odds_are_those_worked_out_by_hand():
    """`keep-4` takes each of 4 to 6 a quarter of the time, and each of 1 to 3 a twelfth."""
    first, second = match_odds(RIVALS, ["keep-4", "keep-1"], 2, "draw")
    assert first == pytest.approx((13 / 24, 0, 1 / 6, 15 / 24, 1))
    assert second == pytest.approx((7 / 24, 0, 1 / 6, 9 / 24, 1))
    (alone,) = match_odds(TEAM, ["keep-4"], 1, "draw")
    assert alone == pytest.approx((1 / 2, 0, 1 / 4, 5 / 8, 1))
    even, *_ = match_odds(RIVALS, ["keep-1", "keep-1"], 3, "share")
    assert even == pytest.approx((91 / 216, 36 / 216, 0, 1 / 3, 1))


@every_table
@every_tie
@pytest.mark.parametrize("rival", ["keep-1", FORFEITER], ids=["sound", "forfeiting"])
def test_a_match(game, players, ties, rival):
    agents = ["keep-4", rival]
    match = evaluate(game, agents, players, ties, outcomes=True)
    truths = match_odds(game, agents, players, ties)
    for row, (found, truth) in enumerate(zip(match.agents, truths, strict=True)):
        assert_counted(found, truth)
        assert found.games / GAMES == near(truth.counted)

        outcomes = Counter(match.outcomes.outcome[:, row])
        assert found.games == GAMES - outcomes["unplayed"]
        assert found.wins == outcomes["win"] + outcomes["shared-win"]
        assert (found.draws, found.forfeits) == (outcomes["draw"], outcomes["forfeit"])
        assert found.endings.get("truncated", 0) == outcomes["cut-off"]
        assert found.score == pytest.approx(match.outcomes.score[:, row].sum() / found.games)
    for each in match.differences:
        assert_holds(each.estimate, truths[0].wins - truths[1].wins)
        assert (each.score is not None) == (ties == "draw")
        if each.score:
            assert each.score.value == pytest.approx(match.agents[0].score - match.agents[1].score)


def test_a_teammates_forfeit_is_a_loss_and_ones_own_is_a_forfeit():
    (teammate,) = load([FORFEITER], TEAM, {"players": 3, "ties": "draw", "max_turns": 1})
    match = evaluate(TEAM, ["keep-4", FORFEITER], 3, "draw", teammates=teammate, outcomes=True)
    sound, flawed = match.agents
    assert (match.outcomes.outcome == "forfeit").sum(axis=0).tolist() == [0, flawed.forfeits]
    assert sound.forfeits == 0 < flawed.forfeits
    seatings = odds.rotations([0, 1, 1])
    assert_counted(sound, odds.rates(["keep-4", FORFEITER], 0, seatings, True, ties="draw"))


@every_table
@every_tie
def test_a_network_takes_out_luck_and_leaves_the_means(game, players, ties):
    agents = ["keep-4", FORFEITER]
    match = evaluate(game, agents, players, ties, 3000, luck_adjusted=small_network(game, players))
    truths = match_odds(game, agents, players, ties)
    for found, truth in zip(match.agents, truths, strict=True):
        assert_adjusted(found, truth)
        assert found.adjusted.games_saved > 0
    for each in match.differences:
        assert_holds(each.adjusted, truths[0].wins - truths[1].wins)


@pytest.mark.slow
@pytest.mark.parametrize(("game", "players"), [(RIVALS, 1), (RIVALS, 2), (TEAM, 2)], ids=str)
@every_tie
def test_the_solver_takes_out_luck_and_leaves_the_means(game, players, ties):
    agents = ["keep-4", FORFEITER]
    match = evaluate(game, agents, players, ties, luck_adjusted=True)
    for found, truth in zip(match.agents, match_odds(game, agents, players, ties), strict=True):
        assert found.adjusted.method == "solver"
        assert_adjusted(found, truth)


@every_table
@every_tie
def test_precision_holds_for_the_win_rate_and_the_score(game, players, ties):
    agents = ["keep-4", FORFEITER]
    match = evaluate(game, agents, players, ties, 10**6, precision=0.03)
    fixed = evaluate(game, agents, players, ties, match.games)
    truths = match_odds(game, agents, players, ties)
    for found, counted, truth in zip(match.agents, fixed.agents, truths, strict=True):
        assert_counted(found, truth)
        assert found.rates.width <= 0.06
        assert (found.win_rate, found.score) == pytest.approx((counted.win_rate, counted.score))


@pytest.mark.parametrize(("game", "players"), [(RIVALS, 2), (RIVALS, 3), (TEAM, 1)], ids=str)
@pytest.mark.parametrize("rule", [{"precision": 0.04}, {"until_decided": True}], ids=str)
def test_luck_adjustment_never_costs_games(game, players, rule):
    network = small_network(game, players)
    for seed, rival in enumerate(["keep-1", "keep-3", "sloppy-999", FORFEITER]):
        counted, adjusted = (
            evaluate(game, ["keep-4", rival], players, "draw", seed=seed, luck_adjusted=n, **rule)
            for n in (False, network)
        )
        assert adjusted.games <= counted.games


def test_a_verdict_goes_by_the_score():
    """Alone, `keep-5` wins 5 in 9 and draws 1 in 9; `keep-4` wins 1 in 2 and draws 1 in 4."""
    rule = {"until_decided": True, "margin": 0.001}
    for ties, better in ("nobody", "keep-5"), ("draw", "keep-4"):
        assert evaluate(RIVALS, ["keep-5", "keep-4"], 1, ties, 10**6, **rule).verdict == better


def test_a_verdict_agrees_with_the_scores_when_one_of_three_forfeits():
    agents = [Flaw("keep-4", 0.32), "keep-1"]
    first, second, _ = match_odds(RIVALS, agents, 3, "share")
    assert first.score > second.score + 0.01
    match = evaluate(RIVALS, agents, 3, "share", 10**6, until_decided=True, margin=0.001)
    assert match.verdict == match.agents[0].name


@every_table
@every_tie
def test_a_tournament(game, players, ties):
    agents = ["keep-4", "keep-1", FORFEITER]
    result = tournament(game, agents, players, ties, 6000)
    if is_team(game, players):
        seatings = [[agent] * players for agent in range(3)]
    elif players == 4:
        seatings = [[(first + seat) % 3 for seat in range(4)] for first in range(3)]
    else:
        seatings = list(itertools.permutations(range(3), players))
    rules = {"is_team": is_team(game, players), "ties": ties, "max_turns": 1}
    truths = [odds.rates(agents, agent, seatings, **rules) for agent in range(3)]
    for found, truth in zip(result.agents, truths, strict=True):
        assert_counted(found, truth)
    cell = result.cross_table[0][1]
    if is_team(game, players):
        assert_holds(cell, truths[0].score - truths[1].score)
    elif players == 2:
        assert_holds(cell, match_odds(game, agents[:2], 2, ties)[0].score)
    elif players == 3:
        assert_holds(cell, truths[0].score / (truths[0].score + truths[1].score))


@every_tie
def test_two_ratings_are_as_far_apart_as_the_score_says(ties):
    for rival in "keep-1", FORFEITER:
        first, second = tournament(RIVALS, ["keep-4", rival], 2, ties).agents
        expected = 400 * math.log10(first.score / second.score)
        assert first.rating - second.rating == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize("chance", [0.02, 0.5, 1])
def test_forfeits_lower_the_offender_and_leave_the_others_gap(players, chance):
    def ratings(last):
        agents = ["keep-4", "keep-1", "keep-3", "keep-2", last]
        return np.array([a.rating for a in tournament(RIVALS, agents, players, "share").agents])

    without, with_forfeits = ratings("keep-5"), ratings(Flaw("keep-5", chance))
    change = with_forfeits - without
    assert np.ptp(change[:4]) < 5
    assert change[4] < change[:4].min() - 2


@pytest.mark.parametrize(
    ("game", "agents"),
    [
        (RIVALS, ["keep-4", "keep-1", "sloppy-1000"]),
        (RIVALS, ["keep-4", "keep-1", Flaw("keep-4", 1), Flaw("keep-4", 1)]),
        (TEAM, ["keep-4", Flaw("keep-4", 0.01), Flaw("keep-4", 0.5), "sloppy-1000"]),
    ],
)
def test_a_ratings_interval_holds_where_more_games_only_move_it_further_out(game, agents):
    short, long = (tournament(game, agents, 2, "nobody", games) for games in (50, 500_000))
    assert abs(long.agents[0].rating - short.agents[0].rating) > 400
    for found, truth in zip(short.agents, long.agents, strict=True):
        assert found.rating_low < truth.rating < found.rating_high


def test_only_the_agent_that_spoils_every_game_is_withdrawn():
    agents = ["keep-4", "keep-1", FORFEITER, Flaw("keep-4", 1), Flaw("keep-2", 1)]
    result = tournament(RIVALS, agents, 3, games=600)
    assert [agent.withdrawn for agent in result.agents] == [False, False, False, True, True]
    assert result.agents[3].first_fault == "it played an illegal action"
    alone = tournament(RIVALS, agents[:3], 3, games=600)
    assert result.agents[:3] == alone.agents


def test_cross_play_gives_each_teams_score():
    agents = ["keep-4", "keep-1", FORFEITER]
    network = small_network(TEAM, 3)
    result = tournament(TEAM, agents, 3, games=3000, cross_play=True, luck_adjusted=network)
    for agent, teammate in itertools.product(range(3), repeat=2):
        seatings = odds.rotations([agent, teammate, teammate])
        truth = odds.rates(agents, agent, seatings, True, ties="draw").score
        assert_holds(result.cross_play[agent][teammate], truth)
        assert_holds(result.adjusted_cross_play[agent][teammate], truth)
    assert f"forfeited {result.agents[2].forfeits:,} games, those of cross-play" in str(result)


@every_table
@pytest.mark.parametrize("ties", ["share", "draw"])
def test_groups_have_the_means_of_their_members(game, players, ties):
    groups = {"a": ["keep-3", "keep-4", "keep-5"], "b": ["keep-1"]}
    result = zenv.evaluate_groups(game, groups, GAMES // 3, players=players, ties=ties)
    by_member = [match_odds(game, [member, "keep-1"], players, ties) for member in groups["a"]]
    for found, truth in zip(result.agents, np.mean(by_member, axis=0), strict=True):
        assert_counted(found, odds.Rates(*truth))


def test_a_sweep_has_each_points_rates_seats_and_endings():
    vary = {"players": [1, 2, 4], "ties": TIES}
    result = zenv.sweep(RIVALS, ["keep-4", "keep-1"], vary, GAMES, max_turns=1)
    for point, (players, ties) in zip(
        result.points, itertools.product(*vary.values()), strict=True
    ):
        truths = match_odds(RIVALS, ["keep-4", "keep-1"], players, ties)
        for found, truth in zip(point.evaluation.agents, truths, strict=True):
            assert_counted(found, truth)
        for seat in point.seats:
            assert seat.value == near(np.mean([truth.wins for truth in truths]))
        seating = ["keep-4", *["keep-1"] * (players - 1)]
        endings = Counter()
        for ending, chance in odds.endings(seating, players == 1, ties, max_turns=1).items():
            endings[ending.name] += chance
        for name in {*+endings, *point.courses[0].endings}:
            assert point.courses[0].endings[name].value == near(endings[name])


@pytest.mark.parametrize(
    ("game", "players", "ties", "words"),
    [
        (RIVALS, 2, "draw", {"draws", "score"}),
        (RIVALS, 3, "nobody", {"draws", "score"}),
        (RIVALS, 3, "share", {"shared", "score"}),
        (RIVALS, 1, "draw", {"draws", "score"}),
        (TEAM, 2, "draw", {"draws", "score"}),
        (TEAM, 2, "nobody", set()),
        (RIVALS, 2, "again", set()),
    ],
)
def test_reports_speak_of_draws_and_scores_only_where_there_are_any(game, players, ties, words):
    agents = ["keep-4", "keep-1"]
    options = {"players": players, "ties": ties}
    results = [
        zenv.evaluate(game, agents, 200, **options),
        zenv.tournament(game, agents, 200, **options),
        zenv.evaluate_groups(game, {"a": agents, "b": agents}, 200, **options),
        zenv.sweep(game, agents, {"mark": [3, 4]}, 200, **options),
    ]
    for result in results:
        assert set(str(result).split()) & {"draws", "shared", "score"} == words
        assert ("score" in next(csv.reader(result.to_csv().splitlines()))) == bool(words)


@pytest.mark.parametrize("name", ["level", "undecided"])
@pytest.mark.parametrize("rival", ["keep-1", "keep-4"])
def test_a_name_changes_neither_the_verdict_nor_the_stopping(name, rival):
    plain = zenv.evaluate(RIVALS, {"a": "keep-4", "b": rival}, until_decided=True)
    named = zenv.evaluate(RIVALS, {name: "keep-4", "b": rival}, until_decided=True)
    assert named.games == plain.games
    assert named.verdict == {"a": f"{name} #1", "level": "level"}[plain.verdict]
    assert named.agents[0].name == f"{name} #1"
    assert ("They are level" in str(named)) == (rival == "keep-4")


def test_two_lambdas_have_different_names_in_every_report():
    bots = [lambda view: "drop", lambda view: "keep"]
    names = ["<lambda>", "<lambda> #2"]
    match = zenv.evaluate(RIVALS, bots, until_decided=True, outcomes=True)
    assert [agent.name for agent in match.agents] == match.outcomes.agents == names
    assert match.verdict == names[1]
    header = next(csv.reader(zenv.tournament(RIVALS, bots, 20).to_csv().splitlines()))
    assert {f"against {name}" for name in names} <= set(header)


@pytest.mark.parametrize(
    ("game", "agents", "lines"),
    [
        (TEAM, ["keep-1", "keep-4", "keep-4"], ["keep-1", "keep-4", "keep-4 #2"]),
        (RIVALS, ["keep-4", "keep-4"], ["keep-4", "keep-4 #2"]),
        (RIVALS, ["keep-1", "keep-4", "keep-4"], ["keep-1", "keep-4", "keep-4 #2"]),
    ],
)
def test_a_sweeps_plot_has_a_line_for_each_agent_that_was_named(game, agents, lines):
    figure = zenv.sweep(game, agents, {"mark": [3, 4]}, 30, players=3).plot()
    assert [text.get_text() for text in figure.axes[0].get_legend().get_texts()] == lines
