"""For notebooks: animations, logs, prompts, tables and short tracebacks."""

import dataclasses
import traceback

import gymnasium
import numpy as np
import pandas as pd
import pytest
from IPython.lib.pretty import pretty
from PIL import Image

import zenv
from tests.conftest import ROOT
from tests.suite import any_legal, every_shipped_game, make
from zenv.arena.replay import Replay


@pytest.fixture
def replay():
    return Replay.read(ROOT / "tests/samples/replay-v1.json")


def test_a_replay_gives_its_frames_and_saves_them_as_a_gif(replay, tmp_path):
    frames = replay.frames(2, 6)
    for moves, frame in enumerate(frames, 2):
        position = dataclasses.replace(replay, actions=replay.actions[:moves]).position()
        assert np.array_equal(frame, position.picture(0, replay.names))
        assert replay.view(moves) == position.view(0)
    replay.save_gif(tmp_path / "game.gif", 2, 6)
    with Image.open(tmp_path / "game.gif") as gif:
        assert (gif.n_frames, gif.size[::-1]) == (5, frames[0].shape[:2])


def test_the_inline_player_keeps_names_as_text(replay):
    named = dataclasses.replace(replay, names=["<b>Al</b>"] * len(replay.names))
    html = named.show(0, 3)._repr_html_()
    assert (html.count("<figure"), "<b>" in html, "&lt;b&gt;Al" in html) == (4, False, True)


@pytest.mark.parametrize("opponents", ["heuristic", "random", "ppo"])
def test_the_log_tells_the_opponents_moves_and_changes_no_game(opponents):
    envs = [make("zombie-dice", opponents=opponents, seat=0, render_mode=m) for m in (None, "ansi")]
    steps, told, rng = [env.reset(seed=3) for env in envs], [], np.random.default_rng(0)
    while len(steps[0]) == 2 or not steps[0][2]:
        action = any_legal(steps[0][-1]["action_mask"], rng)
        np.testing.assert_equal(*(steps := [env.step(action) for env in envs]))
        told += envs[1].log
    assert envs[0].log == ()
    assert sum(line.startswith("Player 1 ") for line in told) > 5
    assert "wins" in told[-1]


def test_human_mode_prints_the_log(capsys):
    env = make("zombie-dice", seat=0, render_mode="human")
    env.reset(seed=0)
    env.step("stop")
    assert "\n".join(env.log) in capsys.readouterr().out


@every_shipped_game
def test_rules_and_a_views_text_make_a_prompt(game):
    view = zenv.Simulator(game, seed=0).view()
    assert len(zenv.rules(game)) > 500
    assert all(view.action_names[action] in view.text for action in view.legal_actions)
    assert "<table" in view._repr_html_()


def test_pandas_takes_a_table_directly():
    match = zenv.evaluate("zombie-dice", ["random", "heuristic"], 100)
    frame = pd.DataFrame(match.tables()[0])
    assert frame["win_rate"].tolist() == [agent.win_rate for agent in match.agents]


def test_progress_is_silent_unless_asked_for(capsys):
    zenv.evaluate("zombie-dice", "random", 10)
    calls = []
    zenv.evaluate("zombie-dice", "random", 10, progress=lambda *counts: calls.append(counts))
    assert (calls[-1], capsys.readouterr().out) == ((10, 10), "")


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: zenv.evaluate("zombie-dice", "heuristc"),
        lambda: zenv.train("zombie-dice", overrides={"network.hidden": []}),
        lambda: zenv.solve("village"),
        lambda: zenv.position("village", {"phase": 99}),
        lambda: zenv.Simulator("village", players=9),
        lambda: zenv.self_play_env("village", encoding="pixels"),
        lambda: gymnasium.make("zenv/Village-v0", players=9),
    ],
)
def test_a_mistake_shows_one_frame_of_zenv(mistake):
    with pytest.raises(zenv.ZenvError) as caught:
        mistake()
    shown = "".join(traceback.format_exception(caught.value))
    assert shown.count(f'File "{ROOT / "zenv"}') == 1


def test_a_bots_own_exception_keeps_its_traceback():
    def broken(view):
        return 1 / 0

    with pytest.raises(zenv.AgentError) as caught:
        zenv.evaluate("zombie-dice", broken, 10)
    assert "return 1 / 0" in "".join(traceback.format_exception(caught.value))


def test_ipythons_plain_text_is_the_report():
    match = zenv.evaluate("zombie-dice", "random", 10)
    assert pretty(match) == str(match)
