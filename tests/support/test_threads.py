import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import numpy as np
import pytest
from stable_baselines3.common.vec_env import SubprocVecEnv

import zenv
from tests.suite import any_legal, assert_same, every_game, make_vec

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


def play(game, threads):
    envs = make_vec(game, 4096, threads=threads, autoreset_mode="same-step")
    info, rng, total = envs.reset(seed=0)[1], np.random.default_rng(0), 0
    for _ in range(25):
        observations, rewards, _, _, info = envs.step(any_legal(info["action_mask"], rng))
        total += rewards
    return observations, total


@every_game
def test_any_number_of_threads_plays_the_same_games(game):
    assert_same(play(game, 1), play(game, 3))


def test_the_default_thread_count_is_what_joblib_finds_usable(python):
    """joblib takes the least of the affinity, a container's quota and this variable."""
    script = "from zenv.support.threads import thread_count; print(thread_count())"
    assert python("-c", script, LOKY_MAX_CPU_COUNT="1", ZENV_THREADS="") == "1\n"


def test_several_python_threads_can_each_run_a_batch():
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(play, ["zombie-dice"] * 3, [2] * 3))
    assert_same(results, [play("zombie-dice", 1)] * 3)


@pytest.mark.unix
def test_a_threaded_batch_works_in_a_child_forked_after_the_pool_was_used():
    expected, context = play("zombie-dice", 2), multiprocessing.get_context("fork")
    results = context.Queue()
    child = context.Process(target=lambda: results.put(play("zombie-dice", 2)), daemon=True)
    child.start()
    assert_same(results.get(timeout=120), expected)
    child.join()


@pytest.mark.parametrize(
    "method",
    [pytest.param("fork", marks=pytest.mark.unix), pytest.param("spawn", marks=pytest.mark.slow)],
)
def test_gymnasiums_worker_processes_play_the_same_games(method):
    workers = gymnasium.make_vec(
        "zenv:zenv/ZombieDice-v0", 2, vectorization_mode="async", vector_kwargs={"context": method}
    )
    native = make_vec("zombie-dice", 2)
    assert_same(workers.reset(seed=[1, 2])[0], native.reset(seed=[1, 2])[0])
    for step in range(60):
        actions = np.array([step % 2, step % 3 > 0])
        assert_same(workers.step(actions)[:4], native.step(actions)[:4])
    workers.close()


@pytest.mark.unix
def test_stable_baselines_worker_processes_play_the_same_games():
    workers = SubprocVecEnv([lambda: gymnasium.make("zenv/ZombieDice-v0")] * 2, "fork")
    native = zenv.sb3_env("zombie-dice", 2, workers.seed(1))
    assert_same(workers.reset(), native.reset())
    assert_same(workers.env_method("action_masks"), native.env_method("action_masks"))
    workers.close()


def test_a_long_game_is_played_over_several_calls():
    """Kernels return after a fixed number of moves, which is what lets Ctrl-C through."""
    result = zenv.evaluate("zombie-dice", ["brains-100"] * 2, games=2, max_turns=200_000)
    assert result.truncated == 2
    assert result.agents[0].mean_decisions > zenv.engine.kernels.MOVES_PER_CALL
