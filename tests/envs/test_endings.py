"""Every kind of environment pays each ending as the docs say, as often as the true odds have it."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np
import pytest

import zenv
from tests.high_roll import odds
from tests.high_roll.flawed import Flaw
from tests.high_roll.game import KEEP, REROLL, RIVALS, TEAM
from zenv.envs.single import GameEnv
from zenv.envs.vector import GameVectorEnv

pytestmark = pytest.mark.filterwarnings("ignore::zenv.ZenvWarning")  # of the illegal moves

GAMES = 300
SETTINGS = [
    (game, {"players": players, "ties": ties, "mark": 3, "max_turns": 1})
    for game, counts in ((RIVALS, (1, 2, 3, 4)), (TEAM, (1, 3)))
    for players in counts
    for ties in ("share", "draw", "nobody", "again")
]
every_setting = pytest.mark.parametrize(
    ("game", "options"),
    SETTINGS,
    ids=[f"{game.name}-{options['players']}-{options['ties']}" for game, options in SETTINGS],
)


class Episode(NamedTuple):
    """For seat 0, which rolls every die again, and so forfeits on a six. The others keep theirs."""

    ending: str
    reward: float
    is_success: bool
    truncated: bool


def true_chances(game, options):
    is_team = game.cooperative or options["players"] == 1
    seating = [Flaw("keep-1", 1 / 6), *["keep-1"] * (options["players"] - 1)]
    rules = {key: options[key] for key in ("ties", "mark", "max_turns")}
    chances = Counter()
    for ending, chance in odds.endings(seating, is_team, **rules).items():
        has_won = [outcome in ("win", "shared-win") for outcome in ending.outcomes]
        if ending.outcomes[0] in ("draw", "cut-off") or (all(has_won) and not is_team):
            reward = 0
        elif is_team or ending.name == "forfeit":
            reward = 1 if has_won[0] else -1
        else:
            reward = 1 / sum(has_won) if has_won[0] else -1 / has_won.count(False)
        episode = Episode(ending.name, round(reward, 4), has_won[0], ending.name == "truncated")
        chances[episode] += chance
    return +chances


def assert_true_odds(episodes, game, options):
    chances = true_chances(game, options)
    counts = Counter(each._replace(reward=round(float(each.reward), 4)) for each in episodes)
    assert set(counts) <= set(chances)
    for episode, chance in chances.items():
        error = math.sqrt(chance * (1 - chance) / len(episodes))
        assert counts[episode] / len(episodes) == pytest.approx(chance, abs=4 * error + 0.005)


def named(ending, env):
    return ending if isinstance(ending, str) else env.ending_names[ending]


def in_seat_0(options, info):
    opponents = {"opponents": "keep-1"} if options["players"] > 1 else {}
    return {"seat": 0, "info": info, "options": options, **opponents}


@every_setting
@pytest.mark.parametrize("info", ["named", "numeric"])
def test_the_single_environment(game, options, info):
    env = GameEnv(game, **in_seat_0(options, info))
    episodes = []
    for seed in range(GAMES):
        env.reset(seed=seed)
        _, reward, terminated, truncated, found = env.step(REROLL)
        assert terminated != truncated
        episodes.append(
            Episode(named(found["ending"], env), reward, found["is_success"], truncated)
        )
    assert_true_odds(episodes, game, options)


@every_setting
@pytest.mark.parametrize("info", ["named", "numeric"])
@pytest.mark.parametrize("autoreset_mode", ["next-step", "same-step"])
def test_the_vector_environment(game, options, info, autoreset_mode):
    env = GameVectorEnv(game, GAMES, autoreset_mode, **in_seat_0(options, info))
    env.reset(seed=0)
    _, rewards, terminated, truncated, infos = env.step(np.full(GAMES, REROLL))
    assert (terminated != truncated).all()
    infos = infos.get("final_info", infos)
    endings = [named(ending, env) for ending in infos["ending"]]
    episodes = list(map(Episode, endings, rewards, infos["is_success"], truncated))
    assert_true_odds(episodes, game, options)


@every_setting
@pytest.mark.parametrize("info", ["named", "numeric"])
def test_the_stable_baselines_environment(game, options, info):
    env = zenv.sb3_env(game, GAMES, 0, **in_seat_0(options, info))
    env.reset()
    _, rewards, done, infos = env.step(np.full(GAMES, REROLL))
    assert done.all()
    episodes = [
        Episode(named(each["ending"], env), reward, each["is_success"], each["TimeLimit.truncated"])
        for reward, each in zip(rewards, infos, strict=True)
    ]
    assert_true_odds(episodes, game, options)


@every_setting
@pytest.mark.parametrize("info", ["named", "numeric"])
def test_the_pettingzoo_environment(game, options, info):
    env = zenv.pettingzoo_env(game, info=info, options=options)
    episodes = []
    for seed in range(GAMES):
        env.reset(seed=seed)
        for agent in env.agent_iter():
            _, reward, terminated, truncated, found = env.last(observe=False)
            if not (terminated or truncated):
                env.step(REROLL if agent == "player_0" else KEEP)
                continue
            if agent == "player_0":
                ending = named(found["ending"], env.unwrapped)
                episodes.append(Episode(ending, reward, found["is_success"], truncated))
            env.step(None)
    assert_true_odds(episodes, game, options)


@every_setting
@pytest.mark.parametrize("info", ["named", "numeric"])
def test_the_self_play_environment(game, options, info):
    env = zenv.self_play_env(game, GAMES, info=info, options=options)
    env.reset(seed=0)
    episodes = {}
    for seat in range(options["players"]):
        actions = np.full(GAMES, KEEP if seat else REROLL)
        _, rewards, terminated, truncated, infos = env.step(actions)
        for row in set(np.flatnonzero(terminated ^ truncated)) - set(episodes):
            ending = named(infos["ending"][row], env)
            is_success = infos["is_success"][row, 0]
            episodes[row] = Episode(ending, rewards[row, 0], is_success, truncated[row])
    assert len(episodes) == GAMES
    assert_true_odds(list(episodes.values()), game, options)


@every_setting
def test_the_simulator(game, options):
    games = zenv.Simulator(game, GAMES, 0, options=options)
    stuck = ~games.masks()[:, REROLL]
    # It refuses an illegal move, so only the games without a forfeit are compared.
    rewards = games.step(np.where(stuck, KEEP, REROLL))
    for _ in range(1, options["players"]):
        rewards += games.step(np.full(GAMES, KEEP))
    assert (rewards == games.outcomes()).all()
    if game.cooperative:
        assert (rewards == rewards[:, :1]).all()
    elif options["players"] > 1:
        assert rewards.sum(axis=1) == pytest.approx(0)
    paid = {(each.ending, each.reward) for each in true_chances(game, options)}
    found = set(zip(games.endings(), rewards[:, 0].round(4).tolist(), strict=True))
    assert {ending for ending, _ in paid} - {"forfeit"} == {ending for ending, _ in found}
    assert found <= paid
