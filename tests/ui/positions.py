"""Games that `heuristic` has played up to some point, with a person now in every seat."""

import itertools

from zenv.arena.replay import Replay, seat_names
from zenv.engine.setup import Setup
from zenv.players.loading import resolve
from zenv.ui.live import LiveGame


def positions(game, seed, bot="heuristic", **options):
    """One game, after each of its moves."""
    setup = Setup(game, options)
    live = LiveGame(Replay(setup, seed, 0, seat_names(["Player"] * setup.players)))
    agent = resolve(bot, setup)
    yield live
    while not live.over:
        live.play(int(agent.choose(live.batch, live.batch.rows)[0]))
        yield live


def played_until(game, reached, seeds=range(50), **options):
    games = (positions(game, seed, **options) for seed in seeds)
    return next(filter(reached, itertools.chain.from_iterable(games)))


def legal_names(live):
    return [live.setup.action_names[action] for action in live.legal]


def before_the_winning_bomb():
    """The last card has made a bomb. Detonating the 5s wins, and waiting loses."""

    def on_the_last_card(live):
        return "done" in legal_names(live) and not live.batch.states["left"].any()

    return played_until("village", on_the_last_card, [297])
