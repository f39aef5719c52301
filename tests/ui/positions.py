"""Games that `heuristic` has played up to some point, with a person now in every seat."""

import itertools

from examples.kuhn_poker import KUHN_POKER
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


def at_a_dead_end(**options):
    """Village, just after the move from which no win is possible, and long before its end."""

    def has_just_died(live):
        return live.is_hopeless and 8 < live.dead_end.move == len(live.actions) < 30

    return played_until("village", has_just_died, **options)


def played_on(live, bot="heuristic"):
    """The same game, played to its end."""
    finished = LiveGame(live.replay(), [resolve(bot, live.setup)] * live.setup.players)
    while not finished.over:
        finished.let_agent_play()
    return LiveGame(finished.replay())


def kuhn_folds():
    """Two replays in which Al bets a jack and Bo folds: a queen, and then a king."""
    replays = [Replay(Setup(KUHN_POKER), seed, 0, ["Al", "Bo"], [0, 1]) for seed in range(30)]
    by_cards = {tuple(replay.position().states["cards"][0]): replay for replay in replays}
    return by_cards[0, 1], by_cards[0, 2]
