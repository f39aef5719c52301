"""Other people's bot files and models."""

import sys

import gymnasium
import numpy as np
import pytest
from sb3_contrib import ARS, QRDQN, RecurrentPPO

import zenv
from zenv import ZenvError
from zenv.players import zombiedice_package

BOTS = {
    "at the top": "import helper\ndef act(view): return helper.MOVE",
    "when asked": "def act(view):\n    from helper import MOVE\n    return MOVE",
    "a package": "from helper.moves import MOVE\ndef act(view): return MOVE",
    "a policy": "import zenv\n"
    "act = zenv.Policy(lambda seen, masks: [__import__('helper').MOVE] * len(masks))",
}


@pytest.mark.parametrize("kind", BOTS)
def test_each_bot_imports_its_own_neighbours(tmp_path, kind):
    agents = []
    for move in (0, 1):
        helper = tmp_path / f"s{move}" / ("helper/moves.py" if kind == "a package" else "helper.py")
        helper.parent.mkdir(parents=True)
        helper.write_text(f"MOVE = {move}")
        (tmp_path / f"s{move}/bot.py").write_text(BOTS[kind])
        agents.append(zenv.load_agent(f"{tmp_path}/s{move}/bot.py", "zombie-dice"))
    view = zenv.Simulator("zombie-dice", seed=0).view()
    try:
        assert [agent.act(view) for agent in agents * 2] == [0, 1, 0, 1]
    finally:
        sys.modules.pop("helper", None), sys.modules.pop("helper.moves", None)


def test_a_zombiedice_file_starts_neither_tournament_nor_web_page(tmp_path, monkeypatch):
    package = zombiedice_package.package()
    for name in ("BrowserOpener", "HTTPServer", "runGame"):
        monkeypatch.setattr(package, name, lambda *_: 1 / 0)
    (tmp_path / "bot.py").write_text("""
import zombiedice
from zombiedice import runTournament
class Once:
    def __init__(self, name): self.name = name
    def turn(self, state): zombiedice.roll()
runTournament(zombies=(Once("a"), Once("b")), numGames=1000)
zombiedice.runWebGui(zombies=(Once("a"), Once("b")), numGames=1000)
""")
    assert zenv.evaluate("zombie-dice", f"zombiedice:{tmp_path}/bot.py:Once", 2).games == 2
    with pytest.raises(ZeroDivisionError):  # afterwards they are the package's own again
        package.runTournament([package.examples.RandomCoinFlipZombie(name) for name in "ab"], 1)


@pytest.mark.parametrize(
    ("kind", "policy"), [(QRDQN, "MlpPolicy"), (ARS, "MlpPolicy"), (ARS, "LinearPolicy")]
)
def test_sb3_contribs_models_play_as_they_predict(tmp_path, kind, policy):
    small = {"buffer_size": 10} if kind is QRDQN else {"zero_policy": False}
    model = kind(policy, gymnasium.make("zenv/ZombieDice-v0"), seed=0, **small)
    model.save(tmp_path / "model.zip")
    agent = zenv.load_agent(f"sb3:{tmp_path}/model.zip", "zombie-dice")
    seen = np.random.default_rng(0).normal(0, 5, (200, *model.observation_space.shape))
    expected = model.predict(seen, deterministic=True)[0]
    assert set(expected) == {0, 1}
    scores = np.asarray(agent.policy.function(seen, np.ones((200, 2), bool)))
    assert (scores.argmax(axis=1) == expected).all()


def test_a_recurrent_model_is_refused_on_loading(tmp_path):
    model = RecurrentPPO("MlpLstmPolicy", gymnasium.make("zenv/ZombieDice-v0"))
    model.save(tmp_path / "model.zip")
    for source in (model, f"sb3:{tmp_path}/model.zip"):
        with pytest.raises(ZenvError, match="is recurrent"):
            zenv.load_agent(source, "zombie-dice")
