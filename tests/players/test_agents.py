import pickle
import shutil

import numpy as np
import pytest
import stable_baselines3
from hypothesis import given, settings
from hypothesis import strategies as st
from sb3_contrib import MaskablePPO

import zenv
from tests.conftest import ROOT
from tests.suite import assert_same, make
from zenv import AgentError, Policy, ZenvError

SAMPLE = ROOT / "tests/samples/run-v1"

BOT_FILE = """
from dataclasses import dataclass

def act(view):
    return "stop" if sum(view.shotguns) >= 2 else "roll"

@dataclass
class Careful:
    limit: int = 1

    def act(self, view):
        return int(sum(view.shotguns) < self.limit)
"""


def wins(agent, games=200):
    return zenv.evaluate("zombie-dice", [agent, "brains-3"], games).agents[0].wins


@pytest.fixture
def bots(tmp_path, monkeypatch):
    (tmp_path / "my bots é").mkdir()
    (tmp_path / "my bots é/bot.py").write_text(BOT_FILE, "utf-8-sig", newline="\r\n")
    (tmp_path / "bot_module.py").write_text(BOT_FILE)
    monkeypatch.chdir(tmp_path)


def shotguns(observations):
    return observations["shotguns"].sum(axis=1)


@pytest.mark.parametrize(
    "agent",
    [
        "Stop_At_2",
        "my bots é/bot.py",
        "my bots é/bot.py:act",
        "my bots é/bot.py:Careful:limit=2",
        "py:bot_module:act",
        lambda view: np.int64(sum(view.shotguns) < 2),
        Policy(lambda seen, masks: shotguns(seen) < 2, "dict"),
        Policy(lambda seen, masks: np.eye(2)[1 * (shotguns(seen) < 2)], "dict", sample=True),
        Policy(lambda seen, masks: np.c_[shotguns(seen) - 9, np.full(len(masks), -7.5)], "dict"),
        zenv.load_agent("stop-at-2", "zombie-dice", players=5),
    ],
)
@pytest.mark.usefixtures("bots")
def test_every_way_to_name_the_same_player(agent):
    assert wins(agent) == wins("stop-at-2")


@pytest.mark.usefixtures("bots")
def test_names_win_over_folders_unless_the_path_is_forced(tmp_path):
    shutil.copytree(SAMPLE, tmp_path / "random")
    assert zenv.load_agent("random", "zombie-dice").compiled
    assert wins("./random") == wins(SAMPLE) != wins("random")


@pytest.mark.usefixtures("bots")
def test_an_environment_with_a_bot_file_unpickles_where_the_file_is_gone(python, tmp_path):
    env = make("zombie-dice", opponents="my bots é/bot.py:Careful", seat=1)
    env.reset(seed=0)
    (tmp_path / "env.pickle").write_bytes(pickle.dumps(env))
    shutil.rmtree(tmp_path / "my bots é")
    script = "import pickle; print(pickle.load(open('env.pickle', 'rb')).step(0)[0].tolist())"
    assert python("-c", script, cwd=tmp_path).strip() == str(env.step(0)[0].tolist())


def test_a_class_is_made_anew_for_each_game_and_seat():
    made = []

    class Remembering:
        def __init__(self):
            self.seats, self.scores = set(), [0]
            made.append(self)

        def act(self, view):
            self.seats.add(view.seat)
            self.scores.append(view.scores[0])
            return "stop"

    zenv.evaluate("zombie-dice", [Remembering, Remembering], games=5, batch_size=2)
    env = make("zombie-dice", opponents=Remembering, players=3, seat=2)
    env.reset(seed=0), env.reset(seed=0)
    assert len(made) == 5 * 2 + 2 * 2
    assert all(len(bot.seats) == 1 and bot.scores == sorted(bot.scores) for bot in made)


def test_a_views_generator_repeats_with_the_seed_and_differs_between_decisions():
    def draws(seed):
        seen = []
        zenv.evaluate("zombie-dice", [lambda view: seen.append(view.rng.random()) or 0], 3, seed)
        return seen

    assert draws(0) == draws(0) != draws(1)
    assert len(set(draws(0))) == len(draws(0))


def test_a_view_suggests_the_nearest_field():
    with pytest.raises(AttributeError, match="Did you mean 'shotguns'"):
        zenv.Simulator("zombie-dice").view().shotgun  # noqa: B018


def crashing(view):
    return 1 / 0


@pytest.mark.parametrize(
    ("agent", "complaint"),
    [
        (crashing, r"crashing raised ZeroDivisionError.*test_agents.py, line \d+"),
        (lambda view: None, "returned None, which is no action"),
        (lambda view: "done", r"played the illegal action 6 \(done\)"),
        (Policy(lambda seen, masks: 1 / 0, name="mine"), "mine raised ZeroDivisionError"),
        (Policy(lambda seen, masks: masks.argmin(axis=1)), "chose no legal action"),
        (Policy(lambda seen, masks: np.full(len(masks), 0.5)), "chose no legal action"),
        (Policy(lambda seen, masks: masks * np.nan), "chose no legal action"),
        (Policy(lambda seen, masks: masks - 0.5, sample=True), "chose no legal action"),
        (Policy(lambda seen, masks: masks[:, :3]), r"returned shape \(256, 3\)"),
    ],
)
def test_a_failing_agent_is_named_with_the_position(agent, complaint):
    with pytest.raises(AgentError, match=f"(?s){complaint}.*legal_actions +0 .draw-a"):
        zenv.evaluate("village", [agent], games=3)


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        ("heuristc", "Did you mean 'heuristic'"),
        ("brains-0", "from 1 to 100"),
        ("random:x=1", "takes no arguments"),
        ("runs/none", "no run folder or policy file at runs/none"),
        (".", "holds no policy.safetensors"),
        ("none.py:act", "cannot read none.py"),
        ("my bots é/bot.py:Carful", "Did you mean 'Careful'"),
        ("my bots é/bot.py:Careful:limt=2", "unexpected keyword argument 'limt'"),
        ("py:no_such_module:act", "No module named 'no_such_module'"),
        ("model.zip", "name it sb3:model.zip"),
        ("sb3:bot_module.py", "not a Stable-Baselines3 model"),
        (f"{SAMPLE}:sampel=true", "Did you mean 'sample'"),
        (lambda observations, masks: 0, "zenv.Policy"),
        (3, "not an agent's name"),
        (zenv.load_agent("random", "village"), "loaded for.*village"),
    ],
)
@pytest.mark.usefixtures("bots")
def test_a_bad_name_says_what_is_wrong(agent, message):
    with pytest.raises(ZenvError, match=message):
        zenv.load_agent(agent, "zombie-dice")


PARTS = [
    "random",
    "brains-",
    "search",
    "ppo",
    "sb3",
    "no_such",
    "x.py",
    "sample",
    "rollouts",
    "bot",
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*PARTS, *":=,./~[{9", "py:no_such"]) | st.text(max_size=3)))
def test_any_name_loads_or_gives_our_own_error(parts):
    try:
        assert zenv.load_agent("".join(parts), "zombie-dice").name
    except ZenvError as error:
        assert len(str(error).splitlines()) == 1  # noqa: PT017


def test_a_sampling_policy_follows_its_probabilities():
    biased = Policy(lambda seen, masks: np.tile([0.2, 0.8], (len(masks), 1)), sample=True)
    agent, games = zenv.load_agent(biased, "zombie-dice"), zenv.Simulator("zombie-dice", 20_000, 0)
    batch = games._batch
    assert agent.choose(batch, batch.rows).mean() == pytest.approx(0.8, abs=4 * (0.16 / 2e4) ** 0.5)
    assert_same(agent.probabilities(batch, batch.rows[:1]), [[0.2, 0.8]])


@pytest.mark.parametrize(
    ("algorithm", "network", "arguments"),
    [
        (MaskablePPO, "MlpPolicy", {"encoding": "onehot"}),
        (MaskablePPO, "MultiInputPolicy", {"encoding": "dict"}),
        (stable_baselines3.PPO, "MultiInputPolicy", {"mask_in_obs": True}),
        (stable_baselines3.DQN, "MlpPolicy", {}),
    ],
)
def test_a_users_own_model_plays_live_and_from_its_zip(algorithm, network, arguments, tmp_path):
    env = zenv.sb3_env("zombie-dice", 64, seed=0, **arguments)
    model = algorithm(
        network, env, seed=0, **({"buffer_size": 64} if "DQN" in str(algorithm) else {})
    )
    model.save(tmp_path / "model.zip")
    expected, _ = model.predict(env.reset(), deterministic=True)
    for source in (model, f"sb3:{tmp_path}/model.zip"):
        agent = zenv.load_agent(source, "zombie-dice")
        assert_same(agent.choose(env.episodes.batch, env.episodes.batch.rows), expected)
    with pytest.raises(ZenvError, match="other observations"):
        zenv.load_agent(model, "zombie-dice", players=3)
