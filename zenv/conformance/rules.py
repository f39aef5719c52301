"""Checks of a game's rules, results and bots."""

import dataclasses
import json

import numpy as np
from scipy.special import bdtr, bdtrc

from zenv.conformance import sample as sampling
from zenv.conformance.faults import require, require_same
from zenv.conformance.sample import Sample, any_legal, never_ends, require_playable
from zenv.engine._numba.build import all_bots
from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.endings import FORFEIT, RUNNING, TRUNCATED
from zenv.engine.exact.outcomes import merged_by_view, outcomes_of
from zenv.engine.setup import Setup
from zenv.errors import NoSolverError
from zenv.players.bots import bot_names


def check_actions(sample: Sample) -> None:
    """Every legal action leads to a position that can be played, and any other forfeits."""
    before = sample.positions(400)
    masks = before.masks(before.rows)
    for action, name in enumerate(sample.setup.action_names):
        after = before.take(before.rows)
        after.play(after.rows, np.full(len(after), action))
        require_playable(after, "apply")
        message = f"{name} must forfeit the game if it is illegal, and only then"
        require_same(after.states["ending"] != FORFEIT, masks[:, action], message)
    last_masks = sample.finished.masks(sample.finished.rows)
    only_action_0 = np.arange(masks.shape[1]) == 0
    require(last_masks == only_action_0, "a finished game must allow action 0 alone")


def check_bots(sample: Sample) -> None:
    """Bots choose legal actions, and leave the game as it is."""
    parts = dict(zip(bot_names(sample.game), all_bots(sample.game), strict=True))
    for bot in sample.bots():
        before, batch, play = sample.positions(400), sample.positions(400), parts[bot.name].play
        actions, masks = bot.choose(batch, batch.rows), batch.masks(batch.rows)
        is_legal = masks & (np.arange(masks.shape[1]) == actions[:, None])
        require(is_legal.any(axis=1), f"the bot {bot.name} chooses an illegal action", play)
        batch.states["bot_stream"] = before.states["bot_stream"]
        message = f"the bot {bot.name} changes the game: try moves on clone(s), use bot_randint"
        require_same(batch.states, before.states, message, play)


def check_payoffs(sample: Sample) -> None:
    """Nobody has won a running game, a team wins together, and rewards follow the result."""
    running, finished, apply = sample.positions(400), sample.finished, sample.game.apply
    require(running.states["won"] == 0, "a seat has won a running game: call win or finish", apply)
    require(running.collect_rewards(running.rows) == 0, "a running game pays a reward", apply)
    earned = [
        batch.take(batch.rows).collect_rewards(batch.rows, True) for batch in (running, finished)
    ]
    require(np.isfinite(np.vstack(earned)), "a shaped reward is not finite", sample.game.shaped)
    for s, payoffs in zip(finished.states, finished.collect_rewards(finished.rows), strict=True):
        won = s["won"][: sample.setup.players].astype(bool)
        if s["ending"] == TRUNCATED:
            expected = np.zeros(len(won))
        elif sample.game.cooperative:
            require(won == won[0], "only part of a team wins: call finish instead of win", apply)
            expected = np.where(won, 1, -1)
        elif won.all() or not won.any():
            expected = np.zeros(len(won))
        else:
            expected = np.where(won, 1 / won.sum(), -1 / (~won).sum())
        require_same(payoffs, expected, "the rewards do not follow the result", apply)


def check_limits(sample: Sample) -> None:
    """The positions of real play are within the game's `limits`."""
    for batch in (sample.running, sample.finished, Batch.blank(sample.setup, 1)):
        message = "a position of real play is outside Game.limits, or its mask is out of date"
        require(batch.is_valid(), message, sample.game.limits)


def check_repeatable(sample: Sample) -> None:
    """The same seed and moves always give the same game, observations and rewards."""
    keys = game_keys(0, np.arange(40))
    deals = [Batch.dealt(sample.setup, keys).states for _ in range(2)]
    require_same(deals[0], deals[1], "one seed deals two different games", sample.game.start)
    first, second = sample.positions(400), sample.positions(400)
    actions = any_legal(first.masks(first.rows), np.random.default_rng(0))
    for batch in (first, second):
        batch.play(batch.rows, actions)
    message = "the same move in the same game has two different results"
    require_same(first.states, second.states, message, sample.game.apply)
    for part, encoding in ((sample.game.observe, "dict"), (sample.game.featurize, "features")):
        seen = (batch.observe(batch.rows, encoding) for batch in (first, second))
        require_same(next(seen), next(seen), "one position has two different observations", part)
    paid = (batch.collect_rewards(batch.rows, shaped=True) for batch in (first, second))
    require_same(next(paid), next(paid), "one position has two rewards", sample.game.shaped)


def check_endings(sample: Sample) -> None:
    """Random play or some bot finishes a game by the rules, unless `max_turns` was lowered."""
    setup = sample.setup
    option = setup.game.options.model_fields.get("max_turns")
    if option and setup.blank[0].max_turns < option.default:
        return
    endings = list(sample.finished.states["ending"])
    for bot in sample.bots()[1:] if set(endings) == {TRUNCATED} else ():
        batch = Batch.dealt(setup, game_keys(0, np.arange(4)))
        for _ in range(sampling.MAX_DECISIONS):
            if len(rows := batch.running()):
                batch.play(rows, bot.choose(batch, rows))
        endings.extend(batch.states["ending"])
    message = "the game never ends but at max_turns, whoever plays: call win or finish"
    require(set(endings) - {RUNNING, TRUNCATED} != set(), message, setup.game.apply)


def check_stalling(sample: Sample) -> None:
    """The game ends even if its players always prefer one action. Game n prefers action n."""
    game, options = sample.game, sample.setup.stored_options
    setup = Setup(game, {**options, "max_turns": 2}) if "max_turns" in options else sample.setup
    favourites = np.eye(len(setup.action_names))
    batch = Batch.dealt(setup, game_keys(0, np.arange(len(favourites))))
    for _ in range(sampling.MAX_DECISIONS):
        if not len(rows := batch.running()):
            break
        batch.play(rows, (batch.masks(rows) * (1 + favourites[rows])).argmax(axis=1))
    for row in batch.running():
        require(False, never_ends(f"players who prefer {setup.action_names[row]}"), game.apply)
    truncated = np.flatnonzero(batch.states["ending"] == TRUNCATED)
    require(batch.collect_rewards(truncated) == 0, "a truncated game pays a reward", game.apply)


def check_events(sample: Sample) -> None:
    """Logging events does not change the game, and each event has a text and a JSON scene."""
    plain, logged, setup = sample.positions(40), sample.positions(40), sample.setup
    actions = any_legal(plain.masks(plain.rows), np.random.default_rng(0))
    plain.play(plain.rows, actions)
    drawing, names = setup.game.drawing, plain.seat_names
    for row, action in enumerate(actions):
        for event in logged.play_logged(row, action):
            for tell in filter(None, (drawing.narrate, drawing.explain) if drawing else ()):
                sentence = tell(event, names, setup.options)
                require(isinstance(sentence, str), f"{event.kind.name} is not told as text", tell)
            if drawing:
                json.dumps(dataclasses.asdict(drawing.scene(event.state, setup.options)))
    require_same(plain.states, logged.states, "logging events changes the game", setup.game.apply)


def check_transitions(sample: Sample) -> None:
    """Where `zenv.transitions` lists a move's outcomes, sampled moves agree with the list."""
    setup, positions, samples = sample.setup, sample.positions(8), 4000
    actions = any_legal(positions.masks(positions.rows), np.random.default_rng(0))
    for row, action in enumerate(actions.tolist()):
        try:
            listed, chances = outcomes_of(positions.take(np.array([row])), action)
        except NoSolverError:
            return
        drawn = positions.take(np.full(samples, row))
        drawn.resample(drawn.rows, game_keys(row, drawn.rows))
        drawn.play(drawn.rows, np.full(samples, action))
        both = Batch(setup, np.concatenate([listed.states, drawn.states], dtype=setup.dtype))
        first, groups = merged_by_view(both, both.collect_rewards(both.rows))
        expected = np.bincount(groups[: len(listed)], chances, len(first)).clip(0, 1)
        counts = np.bincount(groups[len(listed) :], minlength=len(first))
        # Each count is binomial. A correct game fails one such test in 10^9.
        tails = np.minimum(bdtr(counts, samples, expected), bdtrc(counts - 1, samples, expected))
        message = (
            f"{setup.action_names[action]} has other outcomes than zenv.transitions lists: "
            "call merge_point(s) only where the rest of the move depends on nothing but s"
        )
        require(tails > 5e-10, message, sample.game.apply)
