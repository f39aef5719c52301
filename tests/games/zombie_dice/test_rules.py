import collections
import math
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import zenv
from tests.reference import zombie_dice as reference
from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.setup import Setup
from zenv.games.zombie_dice.rules import BRAIN, COLOURS, FOOTPRINT, ROLL, SHOTGUN, STOP, EventKind


class EngineDice:
    """Hands the reference rules the draws and rolls that the engine made."""

    def __init__(self, setup):
        self.setup = setup
        self.draws = collections.deque()
        self.rolls = collections.deque()

    def note(self, events):
        for event in events:
            if event.kind == EventKind.DRAW:
                self.draws.append(COLOURS[event.values[0]])
            elif event.kind == EventKind.ROLL:
                dice = self.setup.game.drawing.scene(event.state, self.setup.options).rolled
                self.rolls.append([(die.colour, die.face) for die in dice])

    def draw(self, cup):
        return self.draws.popleft()

    def roll(self, colours):
        return self.rolls.popleft()


@settings(max_examples=150)
@given(
    seed=st.integers(0, 2**64),
    players=st.integers(2, 8),
    goal=st.sampled_from([1, 2, 5, 13]),
    max_turns=st.sampled_from([1, 7, 60]),
    daring=st.sampled_from([0.2, 0.6, 0.9]),
)
def test_the_engine_and_the_reference_agree_move_for_move(seed, players, goal, max_turns, daring):
    options = {"players": players, "goal": goal, "max_turns": max_turns}
    batch = Batch.blank(Setup("zombie-dice", options), 1)
    rng = random.Random(seed)
    dice = EngineDice(batch.setup)
    dice.note(batch.deal_logged(0, game_keys(seed, 0)[0]))
    game = reference.Game(dice, **options)
    while not game.over:
        scene = batch.scene(0)
        view = batch.view(0)
        assert (scene.actor, scene.scores) == (game.actor, game.scores)
        assert (scene.turn_brains, scene.tie_break) == (game.brains, game.tie_break)
        ours = scene.cup, scene.footprints, scene.brains, scene.shotguns
        theirs = game.cup, game.footprints, game.brain_dice, game.shotguns
        assert list(map(sorted, ours)) == list(map(sorted, theirs))
        seats = [(game.actor + step) % players for step in range(players)]
        assert view.yet_to_play == tuple(seat in game.waiting for seat in seats)
        assert view.in_game == tuple(seat in game.contenders for seat in seats)
        assert list(view.legal_actions) == game.legal_actions()

        action = ROLL if rng.random() < daring else STOP
        dice.note(batch.play_logged(0, action))
        game.play(action)
    assert not dice.draws
    assert not dice.rolls
    assert (set(batch.scene(0).winners), batch.scene(0).scores) == (game.winners, game.scores)
    assert (batch.setup.endings[batch.states[0].ending] == "truncated") == game.truncated


def position(count=1, players=2, **fields):
    """Games at the start of a turn's first roll, but for these fields."""
    batch = Batch.dealt(Setup("zombie-dice", {"players": players}), game_keys(1, np.arange(count)))
    start = {"actor": 0, "turns": 0, "turn_brains": 0, "cup": (6, 4, 3), "showing": 0}
    for name, value in (start | fields).items():
        batch.states[name] = np.pad(value, (0, 8 - players)) if name == "score" else value
    return batch


def play(batch, action):
    batch.play(batch.rows, np.full(len(batch), action))


def showing(brains=(0, 0, 0), footprints=(0, 0, 0), shotguns=(0, 0, 0)):
    dice = np.zeros((3, 3), int)
    dice[BRAIN] = brains
    dice[FOOTPRINT] = footprints
    dice[SHOTGUN] = shotguns
    return dice


def test_a_short_cup_takes_back_the_brains_before_the_draw_and_they_still_count():
    dice = showing(brains=(6, 3, 0), footprints=(0, 1, 0), shotguns=(0, 0, 2))
    events = position(cup=(0, 0, 1), showing=dice, turn_brains=9).play_logged(0, ROLL)
    kinds = [event.kind for event in events[:4]]
    assert kinds == [EventKind.REFILL, EventKind.DRAW, EventKind.DRAW, EventKind.ROLL]
    refilled = events[0].state
    assert (refilled.cup.tolist(), refilled.turn_brains) == ([6, 3, 1], 9)
    assert refilled.showing[SHOTGUN].tolist() == [0, 0, 2]


def test_a_cup_that_holds_just_enough_is_not_refilled():
    dice = showing(brains=(6, 4, 0), footprints=(0, 0, 1))
    events = position(cup=(0, 0, 2), showing=dice, turn_brains=10).play_logged(0, ROLL)
    assert EventKind.REFILL not in [event.kind for event in events]
    assert events[2].state.rolled_colours.tolist() == [2, 2, 2]


def test_reaching_the_goal_leaves_the_later_seats_a_turn():
    batch = position(players=3, actor=1, score=(12, 10, 11), turn_brains=3)
    play(batch, STOP)
    assert (batch.scene(0).actor, batch.scene(0).scores) == (2, [12, 13, 11])
    batch.states["turn_brains"] = 3
    play(batch, STOP)
    assert batch.scene(0).winners == [2]
    assert batch.collect_rewards(batch.rows).tolist() == [[-0.5, -0.5, 1]]


def test_level_leaders_alone_play_on_until_one_leads_after_a_round():
    batch = position(players=4, actor=3, score=(12, 14, 13, 11), turn_brains=3)
    for brains, actor in [(3, 1), (2, 3), (2, 1), (1, 3)]:
        batch.states["turn_brains"] = brains
        play(batch, STOP)
        assert (batch.scene(0).actor, batch.scene(0).tie_break) == (actor, True)
    batch.states["turn_brains"] = 0
    play(batch, STOP)
    assert (batch.scene(0).winners, batch.scene(0).scores) == ([1], [12, 17, 13, 16])
    assert batch.setup.endings[batch.states[0].ending] == "tie-break"


def test_a_win_on_the_last_allowed_turn_stands():
    batch = position(actor=1, score=(0, 12), turn_brains=1, turns=1999)
    play(batch, STOP)
    assert batch.scene(0).winners == [1]


def test_a_huge_turn_neither_wraps_nor_leaves_the_observation_space():
    batch = position(turn_brains=40_000)
    for encoding in ("features", "onehot"):
        assert batch.observe(batch.rows, encoding)[0][0] in batch.setup.encoder(encoding).space()
    assert batch.view(0).turn_brains == 40_000
    play(batch, STOP)
    assert batch.scene(0).scores[0] == 40_000


def assert_rate(hits, expected):
    assert abs(hits.mean() - expected) < 4 * math.sqrt(expected * (1 - expected) / len(hits))


def test_first_rolls_bust_at_the_exact_rate():
    batch = Batch.dealt(Setup("zombie-dice"), game_keys(1, np.arange(400_000)))
    assert_rate(batch.states["turns"] > 0, 0.024346)


def test_stopping_at_two_shotguns_banks_the_known_mean():
    games = zenv.Simulator("zombie-dice", 400_000, seed=2, max_turns=1)
    games.play_out("stop-at-2")
    brains = games.observations("dict", seat=0)["scores"][:, 0]
    assert abs(brains.mean() - 2.07305) < 4 * brains.std() / math.sqrt(len(brains))


def test_neither_seat_is_favoured_between_bots_that_ignore_the_score():
    games = zenv.Simulator("zombie-dice", 200_000, seed=3)
    assert_rate(games.play_out("stop-at-2")[:, 0] > 0, 0.5)


@pytest.mark.parametrize(
    ("cup", "dice"),
    [
        ((6, 4, 3), showing()),
        ((1, 2, 3), showing(brains=(3, 1, 0), footprints=(1, 0, 0), shotguns=(1, 1, 0))),
        ((0, 0, 1), showing(brains=(6, 3, 0), footprints=(0, 1, 1), shotguns=(0, 0, 1))),
        ((0, 0, 1), showing(brains=(6, 4, 1), shotguns=(0, 0, 1))),
    ],
)
def test_the_odds_in_the_features_are_those_of_the_engine(cup, dice):
    batch = position(100_000, cup=cup, showing=dice)
    slices = batch.setup.encoder("features").layout.slices
    features = batch.observe(batch.rows[:1], "features")[0][0]
    play(batch, ROLL)
    bust = batch.states["turns"] > 0
    assert_rate(bust, features[slices["bust_chance"]][0] / 3)
    gains = np.where(bust, 0, batch.states["turn_brains"])
    assert abs(gains.mean() - features[slices["mean_gain"]][0]) < 4 * gains.std() / math.sqrt(1e5)


@pytest.mark.parametrize(
    ("bot", "fields", "action"),
    [
        ("stop-at-1", {"showing": showing(shotguns=(1, 0, 0))}, STOP),
        ("stop-at-2", {"showing": showing(shotguns=(1, 0, 0)), "turn_brains": 20}, ROLL),
        ("stop-at-2", {"showing": showing(shotguns=(1, 0, 1)), "score": (0, 20)}, STOP),
        ("brains-4", {"turn_brains": 3}, ROLL),
        ("brains-4", {"turn_brains": 4}, STOP),
        (
            "cup-reader",
            {"showing": showing((0, 0, 0), (3, 0, 0), (0, 0, 2)), "turn_brains": 2},
            ROLL,
        ),
        (
            "cup-reader",
            {"showing": showing((0, 0, 0), (0, 0, 3), (2, 0, 0)), "turn_brains": 1},
            STOP,
        ),
        ("heuristic", {"actor": 1, "score": (13, 12), "turn_brains": 2}, STOP),
    ],
)
def test_bots_choose_the_expected_action_in_given_positions(bot, fields, action):
    assert zenv.load_agent(bot, "zombie-dice").act(position(**fields).view(0)) == action


def test_the_heuristic_never_stops_on_a_certain_loss():
    hopeless = showing(footprints=(0, 0, 3), shotguns=(2, 0, 0))
    for actor in range(3):
        batch = position(players=3, actor=actor, showing=hopeless, turn_brains=15, tie_break=1)
        batch.states["score"][0, :3] = np.where(np.arange(3) == actor, 0, 16)
        assert zenv.load_agent("heuristic", "zombie-dice", players=3).act(batch.view(0)) == ROLL


@pytest.mark.parametrize(
    ("stronger", "weaker"),
    [
        ("stop-at-2", "random"),
        ("cup-reader", "stop-at-2"),
        ("heuristic", "cup-reader"),
        ("agents/zombie_dice_bot.py:act", "stop-at-1"),
    ],
)
def test_bots_rank_as_described(stronger, weaker):
    games = 500 if ".py" in stronger else 40_000
    assert zenv.evaluate("zombie-dice", [stronger, weaker], games).agents[0].ci_low > 0.5


def test_shaped_rewards_add_up_to_the_result():
    env = zenv.sb3_env("zombie-dice", 1, seed=0, reward="shaped", players=3)
    env.reset()
    rewards = []
    done = False
    while not done:
        _, (reward,), (done,), (info,) = env.step(np.array([len(rewards) % 2]))
        rewards.append(reward)
    assert np.count_nonzero(rewards) > 2
    assert sum(rewards) == pytest.approx(1 if info["is_success"] else -0.5, abs=1e-5)
