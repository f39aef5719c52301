import math

import numpy as np
import pytest

import zenv
from tests.games.zombie_dice.positions import assert_rate, play, position, showing
from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.setup import Setup
from zenv.games.zombie_dice.rules import BRAIN, FOOTPRINT, ROLL, SHOTGUN, STOP, EventKind


def test_every_turn_opens_with_a_roll_of_three_from_a_full_cup_and_both_actions_are_legal():
    games = zenv.Simulator("zombie-dice", 500, seed=0)
    assert games.action_names == ("stop", "roll")
    for _ in range(2):
        seen = games.observations("dict")
        rolled = seen["brains"] + seen["footprints"] + seen["shotguns"]
        assert (rolled.sum(axis=1) == 3).all()
        assert (seen["cup"] + rolled == (6, 4, 3)).all()
        assert games.masks().all()
        games.step(np.full(500, STOP))


def test_footprints_are_rolled_again_and_the_other_dice_stay_aside():
    dice = showing(brains=(1, 0, 0), footprints=(0, 1, 1), shotguns=(1, 0, 0))
    events = position(cup=(4, 3, 2), showing=dice, turn_brains=1).play_logged(0, ROLL)
    assert [event.kind for event in events[:2]] == [EventKind.DRAW, EventKind.ROLL]
    rolled = events[1].state
    assert rolled.rolled_colours[:2].tolist() == [1, 2]
    assert rolled.showing.sum() == 5
    assert rolled.showing[BRAIN, 0] >= 1
    assert rolled.showing[SHOTGUN, 0] >= 1


def test_only_three_or_more_shotguns_end_a_turn_and_it_scores_nothing():
    dice = showing(brains=(2, 0, 0), shotguns=(1, 0, 0))
    batch = position(500, cup=(3, 4, 3), showing=dice, turn_brains=2, score=(5, 0), turns=1999)
    play(batch, ROLL)
    shotguns = batch.states["showing"][:, SHOTGUN].sum(axis=1)
    assert set(shotguns) == {1, 2, 3, 4}
    assert np.array_equal(batch.states["turns"] == 2000, shotguns >= 3)
    assert (batch.states["score"][:, 0] == 5).all()


@pytest.mark.parametrize(("brains", "winners"), [(2, []), (3, [1])])
def test_a_round_is_the_last_only_once_13_brains_are_banked(brains, winners):
    batch = position(actor=1, score=(4, 10), turn_brains=brains)
    play(batch, STOP)
    assert (batch.scene(0).winners, batch.scene(0).scores) == (winners, [4, 10 + brains])


def test_leaders_who_are_level_below_the_goal_start_no_tie_break_and_seat_0_opens():
    batch = position(players=3, actor=2, score=(3, 12, 10), turn_brains=2)
    assert batch.play_logged(0, STOP)[1][:2] == (EventKind.TURN, 0)
    assert (batch.scene(0).tie_break, batch.scene(0).out) == (False, [False] * 3)


def test_a_leader_who_falls_behind_in_a_tie_break_is_out_of_the_next():
    batch = position(players=3, actor=2, score=(14, 15, 13), turn_brains=2, tie_break=1)
    play(batch, STOP)
    assert batch.scene(0).out == [True, False, False]


def test_players_who_never_stop_are_cut_off_after_so_many_turns_of_all_seats():
    batch = Batch.dealt(Setup("zombie-dice", {"players": 3, "max_turns": 7}), game_keys(1, 0))
    busts = int(batch.states["turns"][0])
    while len(batch.running()):
        busts += sum(event.kind == EventKind.BUST for event in batch.play_logged(0, ROLL))
    assert (busts, batch.scene(0).winners) == (7, [])
    assert batch.setup.endings[batch.states[0].ending] == "truncated"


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


def test_first_rolls_bust_at_the_exact_rate():
    batch = Batch.dealt(Setup("zombie-dice"), game_keys(1, np.arange(400_000)))
    assert_rate(batch.states["turns"] > 0, 0.024346)


@pytest.mark.parametrize(("colour", "faces"), [(0, (3, 2, 1)), (1, (2, 2, 2)), (2, (1, 2, 3))])
def test_each_colour_of_die_has_its_faces(colour, faces):
    in_hand = 3 * (np.arange(3) == colour)
    # On the last allowed turn, no other roll follows a bust.
    batch = position(
        20_000, cup=(6, 4, 3) - in_hand, showing=showing(footprints=in_hand), turns=1999
    )
    play(batch, ROLL)
    assert (batch.states["rolled_colours"] == colour).all()
    for face, sides in zip((BRAIN, FOOTPRINT, SHOTGUN), faces, strict=True):
        assert_rate(batch.states["rolled_faces"].ravel() == face, sides / 6)


def test_dice_are_drawn_blind_from_what_the_cup_holds():
    dice = showing(brains=(3, 2, 0), footprints=(2, 0, 0))
    batch = position(20_000, cup=(1, 2, 3), showing=dice, turns=1999)
    play(batch, ROLL)
    for colour, share in enumerate([1 / 6, 2 / 6, 3 / 6]):
        assert_rate(batch.states["rolled_colours"][:, 2] == colour, share)


def test_reds_left_in_the_cup_make_another_roll_worse():
    def gain_from_rolling(brains):
        fields = {"brains": brains, "shotguns": [0, 2, 0], "goal": 5, "scores": [0, 0]}
        stop, roll = zenv.win_chances(zenv.position("zombie-dice", fields))
        return roll - stop

    assert gain_from_rolling(brains=[3, 0, 0]) < gain_from_rolling(brains=[0, 0, 3])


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


def test_shaped_rewards_add_up_to_the_result():
    env = zenv.sb3_env("zombie-dice", 1, seed=0, reward="shaped", players=3)
    env.reset()
    rewards, done = [], False
    while not done:
        _, (reward,), (done,), (info,) = env.step(np.array([len(rewards) % 2]))
        rewards.append(reward)
    assert np.count_nonzero(rewards) > 2
    assert sum(rewards) == pytest.approx(1 if info["is_success"] else -0.5, abs=1e-5)
