"""Times one other library, with random legal moves: for each line of seconds, it prints a rate.

It runs in the peers' own virtual environment, where zenv is not installed.
"""

import random
import runpy
import sys
from functools import partial
from pathlib import Path

BATCH = 4096


def open_spiel_pig():
    from open_spiel.python import rl_environment

    env = rl_environment.Environment("pig")
    time_step = env.reset()

    def work():
        nonlocal time_step
        for _ in range(200):
            seen = time_step.observations
            time_step = env.step([random.choice(seen["legal_actions"][seen["current_player"]])])
            if time_step.last():
                time_step = env.reset()
        return 200

    return work


def open_spiel_bare_pig():
    """The C++ state itself: no wrapper, and only the actor's observation."""
    import pyspiel

    game = pyspiel.load_game("pig")
    state = game.new_initial_state()

    def work():
        nonlocal state
        for _ in range(200):
            state.observation_tensor()
            state.apply_action(random.choice(state.legal_actions()))
            if state.is_chance_node():
                state.apply_action(random.randrange(6))
            state.rewards()
            if state.is_terminal():
                state = game.new_initial_state()
        return 200

    return work


def open_spiel_solving_pig():
    import pyspiel
    from open_spiel.python.algorithms.value_iteration import value_iteration

    def work():
        value_iteration(pyspiel.load_game("pig", {"winscore": 20}), -1, 1e-6, cyclic_game=True)
        return 1

    return work


def pgx_game(name):
    import jax
    import pgx
    from pgx.experimental import act_randomly, auto_reset

    env = pgx.make(name)
    step_all = jax.vmap(auto_reset(env.step, env.init))

    @jax.jit
    def step(state, key):
        key, for_actions, for_chance = jax.random.split(key, 3)
        actions = act_randomly(for_actions, state.legal_action_mask)
        return step_all(state, actions, jax.random.split(for_chance, BATCH)), key

    key = jax.random.PRNGKey(0)
    state = jax.jit(jax.vmap(env.init))(jax.random.split(key, BATCH))

    def work():
        nonlocal state, key
        for _ in range(10):
            state, key = step(state, key)
        jax.block_until_ready(state)
        return 10 * BATCH

    return work


def envpool_blackjack():
    import envpool
    import numpy as np

    envs, rng = envpool.make_gymnasium("Blackjack-v1", num_envs=BATCH), np.random.default_rng(0)
    envs.reset()

    def work():
        envs.step(rng.integers(2, size=BATCH, dtype=np.int32))
        return BATCH

    return work


def zombiedice_games():
    import zombiedice

    bots = [zombiedice.examples.MinNumShotgunsThenStopsZombie(name, 2) for name in "ab"]

    def work():
        zombiedice.runGame(bots)
        return 1

    return work


PEERS = {
    "OpenSpiel pig": open_spiel_pig,
    "OpenSpiel pig, bare C++": open_spiel_bare_pig,
    "OpenSpiel value_iteration": open_spiel_solving_pig,
    "Pgx kuhn_poker": partial(pgx_game, "kuhn_poker"),
    "Pgx leduc_holdem": partial(pgx_game, "leduc_holdem"),
    "EnvPool Blackjack": envpool_blackjack,
    "zombiedice": zombiedice_games,
}

if __name__ == "__main__":
    timing = runpy.run_path(
        str(Path(__file__).resolve().parents[1] / "zenv/benchmarking/speed/timing.py")
    )
    work = PEERS[sys.argv[1]]()
    for seconds in sys.stdin:
        print(timing["rate_of"](work, float(seconds)), flush=True)
