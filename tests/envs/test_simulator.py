import copy

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO

import zenv
from tests.suite import any_legal, assert_same
from zenv import IllegalActionError, NoSolverError, ZenvError


def scattered(game="zombie-dice", count=40, moves=12, **arguments):
    games = zenv.Simulator(game, count, seed=0, **arguments)
    rng = np.random.default_rng(0)
    for _ in range(moves):
        games.step(any_legal(games.masks(), rng))
    return games


@pytest.mark.parametrize("duplicate", [lambda games: games.clone(exact=True), copy.deepcopy])
def test_a_simulators_copy_keeps_the_future_until_it_is_resampled(duplicate):
    games = zenv.Simulator("village", 200, seed=0)
    twin, resampled = duplicate(games), duplicate(games)
    resampled.resample(1)
    assert_same(resampled.observations(), games.observations())
    for each in (games, twin, resampled):
        each.play_out("greedy")
    assert_same(twin.observations(), games.observations())
    assert (resampled.observations() != games.observations()).any(axis=1).all()


def test_a_loaded_view_gives_the_position_with_other_hidden_cards_in_every_game():
    real = zenv.Simulator("village", seed=0, reserve=9)
    rng = np.random.default_rng(0)
    for _ in range(10):
        real.step(any_legal(real.masks(), rng))
    worlds = zenv.Simulator("village", 50)
    worlds.load(real.view())
    assert (worlds.observations() == real.observations()).all()
    real.play_out("greedy"), worlds.play_out("greedy")
    endings = np.concatenate([real.observations(), worlds.observations()])
    assert len(np.unique(endings, axis=0)) == 51


def test_a_simulator_refuses_bad_input_without_changing_any_game():
    games = zenv.Simulator("village", 2, seed=0)
    before = games.observations()
    with pytest.raises(IllegalActionError, match="in game 1"):
        games.step([0, 6])
    assert_same(games.observations(), before)
    with pytest.raises(ZenvError, match="out of bounds"):
        games.clone([2])
    with pytest.raises(ZenvError, match="zombie-dice"):
        games.load(zenv.Simulator("zombie-dice").view())
    assert len(games.clone([1, 1, 0])) == 3


def test_a_list_of_views_is_loaded_game_by_game_from_any_sources():
    first, second = scattered("village", 3), scattered("village", 2, moves=5)
    games = zenv.Simulator("village", 5)
    games.load([*second.views(), *first.views()[::-1]])
    expected = np.concatenate([second.observations(), first.observations()[::-1]])
    assert_same(games.observations(), expected)

    games.load(first.views([0, 1]), games=[4, 0])
    expected[[4, 0]] = first.observations()[:2]
    assert_same(games.observations(), expected)


@pytest.mark.parametrize(
    ("views", "games", "message"),
    [
        (lambda: scattered(count=3).views(), None, "one view or a list of 2, not 3"),
        (lambda: [scattered().view(), scattered(goal=9).view()], None, "goal=9"),
        (lambda: scattered(players=3).view(), [0], "players=3"),
        (lambda: [scattered().view(), None], None, "None is not a View"),
        (list, None, "a View or a list"),
    ],
)
def test_loading_unsuitable_views_raises_and_changes_no_game(views, games, message):
    simulator = scattered(count=2)
    before = simulator.observations()
    with pytest.raises(ZenvError, match=message):
        simulator.load(views(), games)
    assert_same(simulator.observations(), before)


def test_some_games_are_reset_as_all_would_be():
    games = scattered(count=6)
    expected = games.observations()
    expected[[3, 4]] = zenv.Simulator("zombie-dice", 6, seed=9).observations()[[3, 4]]
    twin = games.clone()
    games.reset(9, games=[3, 4]), twin.reset(9, np.isin(range(6), [3, 4]))
    assert_same([games.observations(), twin.observations()], [expected, expected])


@pytest.mark.parametrize("game", ["zombie-dice", "village"])
@pytest.mark.parametrize("reward", ["win", "shaped"])
def test_steps_pay_what_the_self_play_environment_does_and_then_nothing(game, reward):
    games = zenv.Simulator(game, 16, seed=4, reward=reward, players=2).clone(exact=True)
    envs = zenv.self_play_env(game, 16, reward=reward, players=2)
    envs.reset(seed=4)
    rng = np.random.default_rng(0)
    total = 0
    while not games.done().all():
        running = ~games.done()
        actions = any_legal(envs.action_masks(), rng)
        rewards = games.step(actions)
        assert_same(rewards, envs.step(actions)[1] * running[:, None])
        total += rewards
    assert total.all()
    if reward == "win":
        assert_same(total, games.outcomes())


@pytest.mark.parametrize("agent", ["random", "heuristic", "ppo:sample=true"])
def test_playing_an_agents_actions_is_playing_it_out(agent):
    stepped = scattered(moves=0)
    played = stepped.clone(exact=True)
    while not stepped.done().all():
        stepped.step(stepped.actions(agent))
    assert_same(stepped.outcomes(), played.play_out(agent))
    assert_same(stepped.observations(), played.observations())


@pytest.mark.filterwarnings("ignore:ppo was trained with")
def test_labels_are_those_of_one_view_at_a_time_and_finished_games_get_blanks():
    games = scattered(goal=3, moves=8)
    done = games.done()
    agent = zenv.load_agent("ppo", "zombie-dice", goal=3)
    views = games.views(~done)
    assert 0 < len(views) < len(games)
    actions = games.actions("ppo")
    probabilities = games.probabilities(agent)
    values = games.values("ppo")
    chances = games.win_chances()

    assert agent.act(views) == [agent.act(view) for view in views] == actions[~done].tolist()
    opinions = [agent.opinion(view.world(), np.arange(1)) for view in views]
    assert_same(probabilities[~done], [opinion.probabilities[0] for opinion in opinions])
    assert_same(values[~done], [opinion.values[0] for opinion in opinions])
    np.testing.assert_allclose(chances[~done], [zenv.win_chances(view) for view in views], 1e-6)
    np.testing.assert_array_equal(zenv.win_chances(games), chances)
    np.testing.assert_array_equal(zenv.win_chances(views), chances[~done])
    assert_same(probabilities.argmax(axis=1), actions)
    assert not actions[done].any()
    assert not values[done].any()
    assert np.isnan(chances[done]).all()
    assert agent.act([]) == []


def test_a_model_gives_its_critics_values():
    model = MaskablePPO("MlpPolicy", zenv.sb3_env("zombie-dice"), seed=0)
    games = scattered(moves=4)
    values = model.policy.predict_values(torch.from_numpy(games.observations()))
    np.testing.assert_allclose(games.values(model), values.detach()[:, 0], atol=1e-6)


def test_asking_for_a_missing_critic_or_solver_raises():
    with pytest.raises(ZenvError, match="heuristic has no critic"):
        scattered().values("heuristic")
    with pytest.raises(NoSolverError, match="village has no solver"):
        scattered("village").win_chances()


@pytest.mark.parametrize("game", ["zombie-dice", "undead-dice", "village"])
def test_a_clone_knows_no_future_unless_it_is_exact(game):
    def future(simulator):
        simulator.play_out("heuristic")
        return np.array([hash(view) for view in simulator.views()])

    def start():
        return zenv.Simulator(game, 100, seed=0)

    real, games = future(start()), start()
    assert games.clone().views() == games.views()
    assert np.array_equal(future(games.clone(exact=True)), real)
    assert np.array_equal(future(copy.deepcopy(games)), real)
    first, second = future(games.clone()), future(games.clone())
    assert (first == real).mean() < 0.1
    assert (first == second).mean() < 0.1
    assert len(set(future(games.clone([0] * 100)))) > 80
    assert np.array_equal(future(start().clone()), future(start().clone()))
    assert np.array_equal(future(games), real)
