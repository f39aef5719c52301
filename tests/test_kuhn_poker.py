"""The benchmark's Kuhn poker must be the real game, or its ratio to Pgx's means nothing."""

import itertools

import numpy as np

import zenv
from examples.kuhn_poker import KUHN_POKER

SHOWDOWNS = {("pass", "pass"): 1, ("bet", "bet"): 2, ("pass", "bet", "bet"): 2}
FOLDS = {("bet", "pass"): 1, ("pass", "bet", "pass"): -1}


def test_every_deal_and_every_line_of_betting():
    games = 6000
    envs = zenv.self_play_env(KUHN_POKER, games, encoding="onehot", reward="shaped")
    for line in [*SHOWDOWNS, *FOLDS]:
        observations, infos = envs.reset(seed=0)
        cards = [envs.observations(seat)[:, :3].argmax(axis=1) for seat in range(2)]
        bets = [0, 0]
        for move, action in enumerate(line):
            seat = move % 2
            expected = np.eye(3)[cards[seat]], np.eye(2)[[bets[seat], bets[1 - seat]]].ravel()
            assert (observations[:, :3] == expected[0]).all()
            assert (observations[:, 3:] == expected[1]).all()
            assert (infos["actor"] == seat).all()
            assert infos["action_mask"].all()
            actions = np.full(games, envs.action_names.index(action))
            observations, rewards, terminated, _, infos = envs.step(actions)
            bets[seat] = int(action == "bet")
            assert (terminated == (move == len(line) - 1)).all()
        chips = FOLDS.get(line) or SHOWDOWNS[line] * np.sign(cards[0] - cards[1])
        assert (rewards[:, 0] == chips).all()
        assert (rewards[:, 1] == -chips).all()

    for deal in itertools.permutations(range(3), 2):
        share = ((cards[0] == deal[0]) & (cards[1] == deal[1])).mean()
        assert abs(share - 1 / 6) < 4 * np.sqrt(1 / 6 * 5 / 6 / games)
