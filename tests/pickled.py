"""Objects of every kind that users pickle, and a way to play on with each.

`python -m tests.pickled FOLDER`, with a release's zenv, writes that release's samples. The pickles
name this module's bots, so those must stay here.
"""

import gzip
import json
import pickle
import sys
from pathlib import Path

import gymnasium
import numpy as np

import zenv

GAME, ID = "zombie-dice", "zenv/ZombieDice-v0"


def cautious(view):
    return "roll" if view.turn_brains < 2 else view.legal_actions[0]


class Counting:
    """A bot with a memory, which the pickle must carry."""

    moves = 0

    def act(self, view):
        self.moves += 1
        return view.legal_actions[self.moves % len(view.legal_actions)]


def evenly(observations, masks):
    return masks / masks.sum(axis=1, keepdims=True)


def make():
    policy, search = zenv.Policy(evenly, sample=True), "search:rollouts=4"
    mixed = {"players": 5, "opponents": ["heuristic", search, Counting, policy], "goal": 5}
    things = {
        "single": gymnasium.make(ID, reward="shaped", encoding="onehot", mask_in_obs=True),
        "single-mixed": gymnasium.make(ID, **mixed),
        "vector": gymnasium.make_vec(ID, 3, opponents=cautious, goal=4),
        "vector-mixed": gymnasium.make_vec(ID, 2, autoreset_mode="SameStep", **mixed),
        "sb3": zenv.sb3_env(GAME, 3, seed=1, reward="shaped", goal=4),
        "sb3-mixed": zenv.sb3_env(GAME, 2, seed=1, **mixed),
        "pettingzoo": zenv.pettingzoo_env(GAME, players=3, reward="shaped", goal=3),
        "simulator": zenv.Simulator(GAME, 4, seed=1),
    }
    for name, thing in things.items():
        thing.reset() if name.startswith("sb3") else thing.reset(seed=1)
        play_on(name, thing, 7)
    agents = {"bot": "stop-at-2", "search": search, "plain": Counting, "policy": policy}
    things |= {f"agent-{name}": zenv.load_agent(agent, GAME) for name, agent in agents.items()}
    return things | {"view": things["simulator"].view()}


def play_on(name, thing, steps=60):
    """Numbers that any change in the play would alter."""
    kind, seen = name.partition("-")[0], []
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
        seen.append(sum(map(_total, result)))
    return seen


def _masks(kind, env):
    return (
        np.array(env.env_method("action_masks")) if kind == "sb3" else env.unwrapped.action_masks()
    )


def _total(part):
    if isinstance(part, dict):
        return sum(map(_total, part.values()))
    numbers = np.ravel(part).astype(float)
    return float(numbers @ np.arange(1, len(numbers) + 1))


def write(folder):
    pickles = {name: pickle.dumps(thing) for name, thing in make().items()}
    for name, data in pickles.items():
        (folder / f"{name}.pickle.gz").write_bytes(gzip.compress(data, mtime=0))
    played = {name: play_on(name, pickle.loads(data)) for name, data in pickles.items()}
    (folder / "played.json").write_text(json.dumps(played) + "\n")


if __name__ == "__main__":
    import tests.pickled  # so that the pickles name the bots by this module, and not by __main__

    tests.pickled.write(Path(sys.argv[1]))
