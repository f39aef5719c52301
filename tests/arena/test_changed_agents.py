"""Resuming must not pass off one agent's recorded moves as another's."""

from functools import partial

import pytest

import zenv
from zenv import ZenvError, ZenvWarning

GAME = "zombie-dice"


def rule(view, limit):
    return "stop" if sum(view.shotguns) >= limit or view.turn_brains > 5 else "roll"


def closed_over(limit):
    calls = 0

    def act(view):
        nonlocal calls
        calls += 1
        return rule(view, limit)

    return act


class Client:
    def __init__(self, limit):
        self._limit = limit
        self.calls = 0

    def act(self, view):
        self.calls += 1
        return rule(view, self._limit)


def prompted(limit):
    namespace = {"PROMPT": f"stop at {limit}", "rule": rule}
    return eval("lambda view: rule(view, int(PROMPT[-1]))", namespace)


MAKERS = {
    "prompt": prompted,
    "partial": lambda limit: partial(rule, limit=limit),
    "closure": closed_over,
    "instance": Client,
    "method": lambda limit: Client(limit).act,
    "code": lambda limit: (lambda view: rule(view, 1)) if limit == 1 else lambda view: "stop",
    "policy": lambda limit: zenv.Policy(lambda observations, masks: masks * [limit, 1.5]),
}


def play(agent, folder, games=10):
    agents = {"rival": "stop-at-2", "mine": agent}
    return zenv.evaluate(GAME, agents, games, record=folder, resume=True, goal=3)


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_a_finished_match_goes_on_only_with_the_same_agent(make, tmp_path):
    agent = make(1)
    play(agent, tmp_path)
    play(agent, tmp_path, 12)  # whose counters have changed
    play(make(1), tmp_path, 14)
    with pytest.raises(ZenvError, match="mine has changed"):
        play(make(2), tmp_path, 14)


def test_an_edited_file_is_another_agent(tmp_path):
    file = tmp_path / "bot.py"
    file.write_text("def act(view): return 'stop'")
    play(str(file), tmp_path / "games")
    file.write_text("def act(view): return 'roll'")
    with pytest.raises(ZenvError, match="mine has changed"):
        play(str(file), tmp_path / "games")


def test_a_bot_that_has_failed_may_be_mended(tmp_path):
    def broken(view):
        return rule(view, 2) if view.turn_brains < 3 else 1 / 0

    with pytest.raises(zenv.AgentError):
        play(broken, tmp_path)
    with pytest.warns(ZenvWarning, match="mine has changed"):
        mended = play(partial(rule, limit=2), tmp_path)
    assert mended.agents[1].wins == play(closed_over(2), tmp_path / "new").agents[1].wins
