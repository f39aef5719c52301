"""Objects of every kind that users pickle, and a way to continue playing with each.

`python -m tests.pickled FOLDER`, run with a release's zenv, writes that release's samples. The
pickles refer to the bots in this module, so those must stay here.
"""

import contextlib
import gzip
import json
import pickle
import sys
import tempfile
from pathlib import Path

import gymnasium
import numpy as np

import zenv

GAME, ID = "zombie-dice", "zenv/ZombieDice-v0"
STORED_POLICY = "tests/samples/run-v2"
PROGRAM = """exec:sh -c 'while read -r request; do echo 0; done'"""


def cautious(view):
    return "roll" if view.turn_brains < 2 else view.legal_actions[0]


class Counting:
    """A bot with state, which the pickle must carry."""

    moves = 0

    def act(self, view):
        self.moves += 1
        return view.legal_actions[self.moves % len(view.legal_actions)]


def evenly(observations, masks):
    return masks / masks.sum(axis=1, keepdims=True)


def make_environments():
    """By sample name, an environment or simulator of each kind, seven steps into its games."""
    policy = zenv.Policy(evenly, sample=True)
    opponents = ["heuristic", "search:rollouts=4", Counting, policy]
    mixed = {"players": 5, "opponents": opponents, "goal": 5}
    limited = {"max_episode_steps": 5, "info": "numeric", "opponents": STORED_POLICY}
    environments = {
        "single": gymnasium.make(ID, reward="shaped", encoding="onehot", mask_in_obs=True),
        "single-mixed": gymnasium.make(ID, **mixed),
        "single-numeric": gymnasium.make(ID, info="numeric", goal=4),
        "vector": gymnasium.make_vec(ID, 3, opponents=cautious, goal=4),
        "vector-mixed": gymnasium.make_vec(ID, 2, autoreset_mode="SameStep", **mixed),
        "vector-limited": gymnasium.make_vec(ID, 2, **limited),
        "sb3": zenv.sb3_env(GAME, 3, seed=1, reward="shaped", goal=4),
        "sb3-mixed": zenv.sb3_env(GAME, 2, seed=1, **mixed),
        "sb3-limited": zenv.sb3_env(GAME, 2, seed=1, **limited),
        "pettingzoo": zenv.pettingzoo_env(GAME, players=3, reward="shaped", goal=3),
        "pettingzoo-dict": zenv.pettingzoo_env(GAME, encoding="dict", mask_in_obs=True, goal=3),
        "selfplay": zenv.self_play_env(GAME, 3, players=3, reward="shaped", goal=3),
        "selfplay-next-step": zenv.self_play_env(GAME, 2, autoreset_mode="next-step", goal=3),
        "simulator": zenv.Simulator(GAME, 4, seed=1),
        "simulator-shaped": zenv.Simulator(GAME, 2, seed=1, reward="shaped"),
    }
    for name, environment in environments.items():
        environment.reset() if name.startswith("sb3") else environment.reset(seed=1)
        play_on(name, environment, 7)
    environments["vector-limited"].set_attr("label", ["first", "second"])
    environments["sb3-limited"].set_attr("label", "both")
    environments["sb3-limited"].set_attr("opponents", "random")  # applies from the next deal
    return environments


def make_agents(model):
    """By sample name, an agent of each kind. `model` is the path of a model.zip."""
    sources = {
        "bot": "stop-at-2",
        "search": "search:rollouts=4",
        "plain": Counting,
        "function": cautious,
        "policy": zenv.Policy(evenly, sample=True),
        "network": f"{STORED_POLICY}:sample=true",
        "model": f"sb3:{model}",
        "zombiedice": "zombiedice:zombiedice.examples:MinNumShotgunsThenStopsZombie",
    }
    agents = {name: zenv.load_agent(source, GAME) for name, source in sources.items()}
    # These two record where they were loaded, so that must be a folder that every machine has.
    with contextlib.chdir("/tmp"), tempfile.NamedTemporaryFile("w", suffix=".py", dir=".") as file:
        print("def act(view):\n    return view.legal_actions[view.turn_brains < 3]", file=file)
        file.flush()
        agents["file"] = zenv.load_agent(f"{Path(file.name).name}:act", GAME)
        agents["program"] = zenv.load_agent(PROGRAM, GAME)
    return {f"agent-{name}": agent for name, agent in agents.items()}


def play_on(name, thing, steps=60):
    """Continue playing with a sample, and return checksums that any change in play would alter."""
    kind, checksums = name.partition("-")[0], []
    if kind == "agent":
        match = zenv.evaluate(GAME, [thing], games=6)
        return [match.agents[0].wins, match.agents[0].mean_decisions]
    if kind == "view":
        return [thing.turn_brains, *thing.legal_actions, float(thing.rng.random())]
    for step in range(steps):
        masks = thing.masks() if kind == "simulator" else _masks(kind, thing)
        actions = np.where(masks[..., 0] & (step % 3 == 0) | ~masks[..., 1], 0, 1)
        if kind == "simulator":
            thing.step(actions)
            result = thing.observations(), thing.outcomes()
        elif kind == "pettingzoo":
            thing.step(int(actions))
            result = thing.last()[:3]
        else:
            result = thing.step(actions)[:3]
        if kind in ("single", "pettingzoo") and result[2]:
            thing.reset()
        checksums.append(sum(map(_checksum, result)))
    return checksums


def _masks(kind, env):
    return (
        np.array(env.env_method("action_masks")) if kind == "sb3" else env.unwrapped.action_masks()
    )


def _checksum(part):
    if isinstance(part, dict):
        return sum(map(_checksum, part.values()))
    numbers = np.ravel(part).astype(float)
    return float(numbers @ np.arange(1, len(numbers) + 1))


def write_model(folder):
    """Train a tiny policy, and keep its model.zip and how many of 300 games it wins."""
    config = {
        "game": GAME,
        "steps": 4096,
        "num_envs": 16,
        "network": {"kind": "flat", "hidden": [4]},
        "ppo": {"n_steps": 64, "batch_size": 128, "optimizer": "soap"},
        "evaluation": {"times": 1, "games": 20, "final_games": 20},
    }
    model = folder / "model.zip"
    with tempfile.TemporaryDirectory() as scratch:
        zenv.train(config, out=Path(scratch, "run"))
        model.write_bytes(Path(scratch, "run/model.zip").read_bytes())
    wins = zenv.evaluate(GAME, [f"sb3:{model}"], 300).agents[0].wins
    (folder / "expected.json").write_text(json.dumps({"model": wins}) + "\n")
    return model


def write(folder):
    things = make_environments() | make_agents(write_model(folder))
    things["view"] = things["simulator"].view()
    pickles = {name: pickle.dumps(thing) for name, thing in things.items()}
    for name, data in pickles.items():
        (folder / f"{name}.pickle.gz").write_bytes(gzip.compress(data, mtime=0))
    played = {name: play_on(name, pickle.loads(data)) for name, data in pickles.items()}
    (folder / "played.json").write_text(json.dumps(played) + "\n")


if __name__ == "__main__":
    import tests.pickled  # so that the pickles name the bots by this module, and not by __main__

    tests.pickled.write(Path(sys.argv[1]))
