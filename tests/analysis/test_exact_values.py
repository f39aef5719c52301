import json

import pytest

import zenv
from tests.suite import positions
from zenv.analysis.exact_values import win_chances


@pytest.mark.slow
def test_a_python_bot_is_judged_like_its_compiled_twin():
    def stop_at_one(view):
        return "stop" if sum(view.shotguns) else "roll"

    plain, compiled = (
        zenv.solve("zombie-dice", bot, "brains-1", rarest=1e-5, goal=1)
        for bot in (stop_at_one, "stop-at-1")
    )
    assert plain.by_seat == compiled.by_seat
    assert plain.exploitability == compiled.exploitability > 0.01


def test_agents_that_cannot_be_judged_are_refused():
    with pytest.raises(zenv.ZenvError, match=r"view\.rng"):
        zenv.solve("zombie-dice", lambda view: view.rng.integers(2), goal=1)
    agent = zenv.load_agent("random", "zombie-dice")
    agent.positional = False
    with pytest.raises(zenv.NoSolverError, match="position alone"):
        zenv.solve("zombie-dice", agent)


def test_a_finished_game_has_no_win_chances():
    _, finished = positions("zombie-dice", {}, games=2)
    with pytest.raises(zenv.ZenvError, match="over"):
        win_chances(finished, finished.rows)


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["village"], "hidden cards"),
        (["zombie-dice", "-o", "players=3"], "players=2"),
        (["zombie-dice", "-o", "max_turns=9"], "max_turns of 500"),
        (["zombie-dice", "--rarest", "nan"], "1e-15 to 1e-3"),
    ],
)
def test_the_command_says_what_does_apply(cli, arguments, advice):
    status, out, error = cli("solve", *arguments)
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert advice in error


@pytest.mark.slow
def test_the_command_prints_the_same_figures_as_text_and_as_json(cli):
    command = "solve", "zombie-dice", "--agent", "brains-2", "--against", "brains-1", "-o", "goal=2"
    solution, text = json.loads(cli(*command, "--json")[1]), cli(*command)[1]
    assert solution["win_rate"] == pytest.approx(sum(solution["by_seat"]) / 2)
    for rate in (solution["first_seat_win_rate"], solution["win_rate"], *solution["by_seat"]):
        assert f"{rate:.4%}" in text
    assert f"brains-2 is exploitable by {solution['exploitability']:.6f}" in text
