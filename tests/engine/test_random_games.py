"""The generic solver against plain expectimax over whole records, on many small random games."""

import itertools

import numpy as np
import pytest

import zenv
from tests.engine import maze
from tests.engine.maze import MAZE, PLACES, Step
from zenv.engine.batch import Batch
from zenv.engine.setup import Setup

GAMES = 40
SLACK = 3e-6


@pytest.fixture(autouse=True)
def without_disk_cache(monkeypatch):
    monkeypatch.setattr("zenv.engine.exact.solver.cached_solution", lambda _, __, solve: solve())


@pytest.fixture(params=["as planned", "by bounds first"])
def either_way(request, monkeypatch):
    """The bounds are meant for high limits, but a low one puts them to a harder test."""
    if request.param == "by bounds first":
        monkeypatch.setattr("zenv.engine.exact.solver.has_low_limit", lambda setup: False)


def random_options(number, limits):
    rng = np.random.default_rng([number, 1])
    return {
        "number": number,
        "players": int(rng.choice([1, 2, 2])),
        "max_turns": int(rng.choice(limits)),
        "secrets": int(rng.integers(1, 3)),
        "shows_secret": bool(rng.random() < 0.5),
        "last_place_wins_at_limit": bool(rng.random() < 0.3),
    }


class Truth:
    """Seat 0's (score, win rate). A record is (place, secret, actor, turn)."""

    def __init__(self, options):
        self.options = options
        self.players = options["players"]
        self.limit = options["max_turns"]
        self.steps = maze.steps_of(options["number"], options["secrets"], bool(self.limit)).tolist()
        self.positions = list(np.ndindex(PLACES, options["secrets"], self.players))
        self.cut_off = (0.5 if self.players == 2 else 0, 0)

    def follow(self, place, secret, actor, turn, action):
        """Yield the two equally likely outcomes, each as (result, None) or (None, record)."""
        for step in map(Step._make, self.steps[place][secret][action]):
            mover = (actor + step.passes) % self.players
            if step.ending != maze.GOES_ON:
                first_wins = float((step.ending == maze.MOVER_WINS) == (actor == 0))
                odd_endings = {maze.DRAW: (0.5, 0), maze.BOTH_WIN: (1 / self.players, 1)}
                yield odd_endings.get(step.ending, (first_wins, first_wins)), None
            elif not self.limit or turn + step.turns < self.limit:
                yield None, (step.place, step.secret, mover, turn + step.turns)
            elif self.options["last_place_wins_at_limit"] and step.place == PLACES - 1:
                yield (float(mover == 0),) * 2, None
            else:
                yield self.cut_off, None

    def may_time_a_wait(self):
        """Whether there is a waiting move, with which `optimal` does not run down the clock."""
        waits = (
            self.steps[place][secret][action] == [[maze.GOES_ON, place, secret, passes, 1]] * 2
            for place, secret, action in np.ndindex(PLACES, 2, 2)
            for passes in (0, self.players % 2)
        )
        return self.limit >= 500 and any(waits)

    def expectimax(self, agents):
        """Each record's result, and its actions' results. A seat whose agent is None plays best."""
        values, by_action = {}, {}
        for turn in reversed(range(self.limit)):
            for position in reversed(self.positions):
                record = (*position, turn)
                results = []
                for action in range(2):
                    a, b = (end or values[after] for end, after in self.follow(*record, action))
                    results.append(((a[0] + b[0]) / 2, (a[1] + b[1]) / 2))
                by_action[record] = results
                agent = agents[position[2]]
                best = max if position[2] == 0 else min
                values[record] = best(results) if agent is None else results[agent(position[0])]
        return np.mean([values[place, 0, 0, 0] for place in range(2)], axis=0), by_action

    def endless_score(self, policy):
        """Seat 0's score without a limit, from a power of the Markov chain's matrix."""
        count = len(self.positions)
        chain = np.eye(count + 2)  # the last two nodes hold what is scored, and what is not
        chain[:count] = 0
        for row, position in enumerate(self.positions):
            for end, after in self.follow(*position, 0, policy[position]):
                if end:
                    chain[row, count:] += end[0] / 2, (1 - end[0]) / 2
                else:
                    chain[row, self.positions.index(after[:3])] += 0.5
        starts = [self.positions.index((place, 0, 0)) for place in range(2)]
        final = np.linalg.matrix_power(chain, 2**16)[starts].mean(axis=0)
        return final[count] + final[:count].sum() * self.cut_off[0]

    def endless_maximin(self):
        """The best score without a limit, by trying every pair of strategies."""
        by_seat = [[each for each in self.positions if each[2] == seat] for seat in range(2)]
        first, second = (
            [
                dict(zip(own, moves, strict=True))
                for moves in itertools.product((0, 1), repeat=len(own))
            ]
            for own in by_seat
        )
        return max(min(self.endless_score(ours | theirs) for theirs in second) for ours in first)


def solve_or_skip(options, *agents):
    """The solution; or None if the view hides a secret, and that is what the refusal names."""
    try:
        return zenv.solve(MAZE, *agents, options=options)
    except zenv.NoSolverError as error:
        refusal = str(error)
    assert not options["shows_secret"], refusal
    assert "differ in secret" in refusal
    return None


def stubborn(place):
    return place % 2


def stubborn_policy(observations, masks):
    return observations["place"][:, 0] % 2


@pytest.mark.slow
@pytest.mark.usefixtures("either_way")
def test_best_play_is_that_of_expectimax():
    solved, loose = 0, 0
    for number in range(GAMES):
        options = random_options(number, [1, 2, 7, 20, 40, 500])
        solution = solve_or_skip(options)
        if solution is None:
            continue
        (score, _), _ = Truth(options).expectimax([None, None])
        assert abs(solution.first_seat_score - score) <= solution.error_bound + 1e-9, options
        solved += 1
        if solution.error_bound > SLACK:  # which only a waiting move may bring about
            assert Truth(options).may_time_a_wait()
            loose += 1
    assert GAMES > solved > 0.7 * GAMES
    assert loose < 0.05 * GAMES


@pytest.mark.slow
def test_best_play_without_a_limit_is_the_maximin_of_all_strategies():
    for number in range(2 * GAMES):
        options = random_options(number, [0]) | {"secrets": 1}
        solution = zenv.solve(
            MAZE, "optimal", None if options["players"] == 1 else "optimal", options=options
        )
        assert solution.first_seat_score == pytest.approx(
            Truth(options).endless_maximin(), abs=1e-8
        )
        assert solution.exploitability == pytest.approx(0, abs=1e-8)
        assert solution.error_bound < 1e-8


@pytest.mark.slow
@pytest.mark.usefixtures("either_way")
def test_an_agent_and_its_best_reply_have_the_results_of_expectimax(monkeypatch):
    monkeypatch.setattr("zenv.analysis.positional.MOVES_WATCHED", 10)
    agent = zenv.Policy(stubborn_policy, "dict")
    for number in range(GAMES):
        options = random_options(number, [4, 12, 40, 500])
        solution = solve_or_skip(options, *[agent] * options["players"])
        if solution is None:
            continue
        truth = Truth(options)
        (_, wins), _ = truth.expectimax([stubborn, stubborn])
        assert solution.by_seat[0] == pytest.approx(wins, abs=SLACK), options
        (best, _), _ = truth.expectimax([None, stubborn])
        if options["players"] == 2:
            (worst, _), _ = truth.expectimax([stubborn, None])
            best = (best + 1 - worst) / 2
        assert abs(solution.best_score - best) <= solution.error_bound + 1e-9, options


@pytest.mark.slow
@pytest.mark.usefixtures("either_way")
def test_win_chances_are_right_up_to_the_last_turn_and_optimal_ignores_the_secret():
    for number in range(GAMES):
        options = random_options(number, [6, 20, 40, 500])
        solution = solve_or_skip(options)
        if solution is None or solution.error_bound > SLACK:
            continue
        truth = Truth(options)
        _, by_action = truth.expectimax([None, None])
        games = Batch.blank(Setup(MAZE, options), 2)
        games.states["place"] = 0, 1
        games.refresh_masks()
        for turn in (0, truth.limit - 5, truth.limit - 1)[truth.may_time_a_wait() :]:
            games.states["turns"] = turn
            try:
                chances = zenv.win_chances(games)
            except zenv.NoSolverError:  # the secret may matter only at the limit
                assert not options["shows_secret"]
                continue
            expected = [[score for score, _ in by_action[place, 0, 0, turn]] for place in range(2)]
            np.testing.assert_allclose(chances, expected, atol=SLACK, err_msg=str(options))
        if not options["shows_secret"]:
            optimal = zenv.load_agent("optimal", MAZE, options=options)
            games.states["turns"] = 0
            moves = optimal.choose(games, games.rows)
            games.states["secret"] = 1
            assert (optimal.choose(games, games.rows) == moves).all()


@pytest.mark.slow
def test_a_model_gives_the_result_of_expectimax_or_is_refused():
    modelled = 0
    for number in range(GAMES):
        options = random_options(number, [3, 500])
        try:
            model = zenv.model(MAZE, options=options)
        except zenv.NoSolverError as error:
            assert "turns" in str(error) or not options["shows_secret"]  # noqa: PT017
            continue
        assert len(set(model.positions)) == len(model.positions)
        if options["players"] == 1:
            continue  # there a cut-off scores 0, but is paid as a draw
        best = zenv.load_agent("optimal", MAZE, options=options).act(list(model.positions))
        rows = np.arange(len(best))
        chain = np.array([matrix.toarray() for matrix in model.transitions])[best, rows]
        values = np.zeros(len(best))
        for _ in range(2000):
            values = model.rewards[rows, best, 0] + chain @ values
        (score, _), _ = Truth(options).expectimax([None, None])
        assert abs((1 + model.start @ values) / 2 - score) <= model.error_bound + 1e-9, options
        modelled += 1
    assert GAMES / 2 > modelled > GAMES / 8
