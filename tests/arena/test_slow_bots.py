"""Concurrent and batched calls. The truth is a loop over games, with no match in it."""

import asyncio
import random
import threading
import time

import pytest

import zenv
from zenv.arena.replay import Replay


def choice(view):
    return view.legal_actions[view.rng.integers(len(view.legal_actions))]


def blocking(view):
    time.sleep(random.random() / 2000)
    return choice(view)


async def awaiting(view):
    await asyncio.sleep(random.random() / 2000)
    return choice(view), "a note"


class Batched:
    def act_batch(self, views):
        return [choice(view) for view in views]


class AwaitingBatched:
    async def act_batch(self, views):
        return [(choice(view), "a note") for view in views]


class Counting:
    """Plays by how many moves it has made in this game."""

    def __init__(self):
        self.moves = 0

    def act(self, view):
        self.moves += 1
        return view.legal_actions[self.moves // 3 % len(view.legal_actions)]


def careful(view):
    return "stop" if sum(view.shotguns) > 1 else "roll"


def figures(result):
    """A result without the agents' names."""
    return [{**agent, "name": None} for agent in result.to_dict()["agents"]]


@pytest.mark.parametrize("game", ["zombie-dice", "village"])
@pytest.mark.parametrize("bot", [blocking, awaiting, Batched, AwaitingBatched()])
def test_the_result_depends_on_the_seed_alone(game, bot):
    expected = figures(zenv.evaluate(game, choice, 20, seed=3, luck_adjusted=True))
    for concurrency in (1, 7):
        result = zenv.evaluate(game, bot, 20, seed=3, luck_adjusted=True, concurrency=concurrency)
        assert figures(result) == expected


def test_a_python_bot_gets_the_result_of_the_compiled_one_that_it_copies():
    def copy(view):
        return compiled(view)

    compiled = zenv.load_agent("heuristic", "zombie-dice")
    result = zenv.evaluate("zombie-dice", [copy, "ppo-v2:sample=true"], 60, concurrency=5)
    expected = zenv.evaluate("zombie-dice", ["heuristic", "ppo-v2:sample=true"], 60)
    assert [agent.wins for agent in result.agents] == [agent.wins for agent in expected.agents]


def test_each_game_has_its_own_instance_at_any_concurrency(tmp_path):
    zenv.evaluate("zombie-dice", [Counting, "random"], 30, concurrency=6, record=tmp_path)
    for path in tmp_path.glob("game-*"):
        replay = Replay.read(path)
        bot = Counting()
        for number, action in enumerate(replay.actions):
            view = replay.view(number)
            if replay.names[view.seat] == "Counting":
                assert bot.act(view) == action


@pytest.mark.parametrize("kind", ["blocking", "async"])
def test_so_many_calls_are_in_flight_and_no_more(kind):
    lock = threading.Lock()
    full = threading.Event()
    in_flight = [0]

    def count(change):
        with lock:
            in_flight.append(in_flight[-1] + change)
            if in_flight[-1] == 40:
                full.set()

    def waits(view):
        count(1)
        assert full.wait(30)
        count(-1)
        return careful(view)

    async def awaits(view):
        count(1)
        while not full.is_set():
            await asyncio.sleep(0.001)
        count(-1)
        return careful(view)

    zenv.evaluate("zombie-dice", waits if kind == "blocking" else awaits, 60, concurrency=40)
    assert max(in_flight) == 40


def test_no_game_waits_for_another_games_slow_move():
    others_are_done = threading.Event()
    calls = iter(range(10**6))

    def bot(view):
        number = next(calls)
        if number == 0:
            assert others_are_done.wait(30)
        if number == 500:  # about forty games
            others_are_done.set()
        return careful(view)

    assert zenv.evaluate("zombie-dice", bot, 60, concurrency=4).games == 60


def test_it_works_inside_a_running_event_loop():
    async def notebook_cell():
        return zenv.evaluate("zombie-dice", awaiting, 10, concurrency=4)

    assert figures(asyncio.run(notebook_cell())) == figures(
        zenv.evaluate("zombie-dice", choice, 10)
    )


def test_a_stopping_rule_decides_in_order_and_starts_few_more_games():
    calls = []

    def bot(view):
        calls.append(None)
        time.sleep(random.random() / 2000)
        return careful(view)

    rule = {"until_decided": True, "seed": 1}
    result = zenv.evaluate("zombie-dice", [bot, "random"], concurrency=16, **rule)
    expected = zenv.evaluate("zombie-dice", ["stop-at-2", "random"], **rule)
    assert (result.games, result.agents[0].wins) == (expected.games, expected.agents[0].wins)
    calls_a_game = result.agents[0].calls / result.games
    assert 0 <= len(calls) - result.agents[0].calls < 2 * 16 * calls_a_game


def test_tournaments_and_sweeps_take_concurrency():
    def standings(bot, concurrency):
        agents = {"bot": bot, "random": "random", "heuristic": "heuristic"}
        return zenv.tournament("zombie-dice", agents, 20, concurrency=concurrency).to_csv()

    def sweep(bot, concurrency):
        points = {"goal": [5, 9]}
        result = zenv.sweep("zombie-dice", bot, points, 20, concurrency=concurrency)
        return result.to_csv().replace(bot.__name__, "bot")

    assert standings(awaiting, 8) == standings(choice, 1)
    assert sweep(awaiting, 8) == sweep(choice, 1)


def test_act_batch_gets_many_views_up_to_the_batch_size():
    sizes = []

    def act_batch(views):
        sizes.append(len(views))
        return list(map(careful, views))

    result = zenv.evaluate("zombie-dice", act_batch, 200, batch_size=50)
    assert max(sizes) == 50
    assert sum(sizes) == result.agents[0].calls
    assert sum(sizes) / len(sizes) > 25


def test_a_batch_with_too_few_answers_is_an_error():
    def act_batch(views):
        return ["stop"]

    with pytest.raises(zenv.AgentError, match="1 answers for 10 views"):
        zenv.evaluate("zombie-dice", [act_batch, "random"], 10)


@pytest.mark.parametrize("concurrency", [0, -1, 1025, 2.5, "many"])
def test_a_senseless_concurrency_is_refused(concurrency):
    with pytest.raises(zenv.ZenvError, match="concurrency"):
        zenv.evaluate("zombie-dice", careful, 10, concurrency=concurrency)
