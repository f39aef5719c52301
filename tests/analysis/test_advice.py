import json

import numpy as np
import pytest

import zenv
from tests.conftest import ROOT
from zenv import ZenvError

# The last to play is one behind after this roll, so stopping loses.
BEHIND = {"goal": 3, "seat": 1, "scores": [0, 3], "brains": [2, 0, 0], "shotguns": [0, 0, 1]}


def by_move(advice, column):
    return {rating.move: getattr(rating, column) for rating in advice.moves}


def test_win_chances_are_those_worked_out_by_hand():
    """The last player has enough to win, with two shotguns out and three green dice to roll."""
    fields = {**BEHIND, "scores": [2, 3], "brains": [2, 0, 0], "shotguns": [0, 0, 2]}
    advice = zenv.advise("zombie-dice", {**fields, "footprints": [3, 0, 0]})
    # Stopping wins. A roll with no shotgun leaves a stop that wins too.
    assert by_move(advice, "win_chance") == pytest.approx({"stop": 1, "roll": (5 / 6) ** 3})
    assert (advice.agent, advice.move, advice.value) == ("optimal", "stop", None)


def test_a_policy_gives_its_distribution_and_plays_its_mode():
    policy = zenv.Policy(lambda observations, masks: np.tile([0.3, 0.7], (len(masks), 1)))
    advice = zenv.advise("zombie-dice", BEHIND, policy)
    assert by_move(advice, "probability") == pytest.approx({"roll": 0.7, "stop": 0.3})
    assert (advice.move, by_move(advice, "win_chance")["stop"]) == ("roll", 0)


@pytest.mark.parametrize("agent", ["random", "heuristic", lambda view: view.legal_actions[-1]])
def test_the_move_is_the_one_that_the_agent_plays(agent):
    for rank in range(8):
        view = zenv.position("village", {"hand_rank": rank, "showing": {"3": 1}})
        advice = zenv.advise("village", view, agent)
        assert advice.move == view.action_names[zenv.load_agent(agent, "village").act(view)]
        assert set(by_move(advice, "win_chance").values()) == {None}
        assert sum(by_move(advice, "probability").values()) == pytest.approx(1)


def test_a_view_must_fit_the_game_and_the_options():
    view = zenv.position("zombie-dice", BEHIND)
    assert zenv.advise("zombie-dice", view, "random", goal=3).options == view.options
    with pytest.raises(ZenvError, match="a view of zombie-dice, not of village"):
        zenv.advise("village", view)
    with pytest.raises(ZenvError, match="a view brings its own options"):
        zenv.advise("zombie-dice", view, goal=4)
    world = view.world()
    world.play(world.rows, np.array([0]))
    with pytest.raises(ZenvError, match="the game is over"):
        zenv.advise("zombie-dice", world.view(0))


def test_the_command_draws_the_position_and_tables_the_moves(cli, tmp_path):
    (path := tmp_path / "behind.yaml").write_text(json.dumps(BEHIND))
    status, text, _ = cli("advise", "zombie-dice", path, "--agent", "stop-at-1")
    assert status == 0
    assert "> Player 1   0  +2 at stake" in text
    assert ["stop", "100.0%", "0.00%"] in [line.split() for line in text.splitlines()]
    assert text.endswith("stop-at-1 would play stop.\n")


def test_json_is_the_result_and_nothing_else(cli, tmp_path):
    (bot := tmp_path / "bot.py").write_text("def act(view):\n    print('hmm')\n    return 0\n")
    path, agent = ROOT / "tests/samples/position-v1.yaml", f"{bot}:act"
    _, text, _ = cli("advise", "zombie-dice", path, "--agent", agent, "-o", "max_turns=9", "--json")
    assert json.loads(text) == zenv.advise("zombie-dice", path, agent, max_turns=9).to_dict()


def test_an_impossible_position_is_one_line(cli, tmp_path):
    (path := tmp_path / "bust.yaml").write_text("shotguns: [3, 0, 0]")
    status, text, error = cli("advise", "zombie-dice", path)
    assert (status, text, len(error.splitlines())) == (2, "", 1)
    assert "bust.yaml: shotguns: " in error


@pytest.mark.parametrize(
    "path", sorted((ROOT / "examples/positions").iterdir()), ids=lambda p: p.stem
)
def test_the_examples_are_positions_with_a_choice(path):
    assert len(zenv.position(path.stem, path).legal_actions) > 1
