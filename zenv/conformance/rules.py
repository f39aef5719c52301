"""Checks of a game's rules, results and bots."""

import dataclasses
import json
import re
import warnings

import numpy as np
from scipy.special import bdtr, bdtrc

from zenv.conformance import sample as sampling
from zenv.conformance.faults import require, require_same
from zenv.conformance.sample import Sample, any_legal, bot_function, never_ends, require_playable
from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.endings import DRAWN, FIRST_GAME_ENDING, FORFEIT, RUNNING, TRUNCATED
from zenv.engine.events import Event
from zenv.engine.exact.outcomes import looks, outcomes_of
from zenv.engine.setup import Setup
from zenv.engine.state import Record
from zenv.errors import NoSolverError, ZenvWarning
from zenv.players.agent import Agent

_SAMPLED_OUTCOMES = 4000  # of each move whose listed outcomes are checked
_LEAST_TAIL = 5e-10  # a correct game fails one two-sided binomial test in 10^9
_GAMES_FOR_DRAWS = 400
_NAME_OF_A_DRAW = re.compile(r"(?i)(?<![a-z])(drawn?|tied?|push)(?![a-z]|.?(break|pile|deck))")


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
    for bot in sample.bots():
        play = bot_function(sample.game, bot.name)
        before, batch = sample.positions(400), sample.positions(400)
        actions = bot.choose(batch, batch.rows)
        masks = batch.masks(batch.rows)
        is_chosen = np.arange(masks.shape[1]) == actions[:, None]  # an action may be out of range
        is_legal = masks & is_chosen
        require(is_legal.any(axis=1), f"the bot {bot.name} chooses an illegal action", play)
        batch.states["bot_stream"] = before.states["bot_stream"]
        message = f"the bot {bot.name} changes the game: try moves on clone(s), use bot_randint"
        require_same(batch.states, before.states, message, play)


def check_payoffs(sample: Sample) -> None:
    """Nobody has won a running game, a team wins together, and rewards follow the result."""
    apply = sample.game.apply
    running, finished = sample.positions(400), sample.finished
    require(running.states["won"] == 0, "a seat has won a running game: call win or finish", apply)
    require(running.collect_rewards(running.rows) == 0, "a running game pays a reward", apply)
    for batch in (running, finished):
        shaped = batch.take(batch.rows).collect_rewards(batch.rows, shaped=True)
        require(np.isfinite(shaped), "a shaped reward is not finite", sample.game.shaped)
    for s, payoffs in zip(finished.states, finished.collect_rewards(finished.rows), strict=True):
        require_same(
            payoffs, _due_payoffs(s, sample), "the rewards do not follow the result", apply
        )


def _due_payoffs(s: Record, sample: Sample) -> np.ndarray:
    """`[players]`: a finished game's `win` rewards. Raises if its result fits no outcome."""
    apply = sample.game.apply
    players = sample.setup.players
    won = s["won"][:players].astype(bool)
    require(s["won"][players:] == 0, f"a seat wins that {players} players do not have", apply)
    require(np.isin(s["won"], (0, 1)), "s.won holds more than 0 and 1: call win or finish", apply)
    if s["ending"] in (TRUNCATED, DRAWN):
        require(~won, "a game that is drawn or cut off has a winner: call win or finish", apply)
        return np.zeros(players)
    if sample.setup.is_team:
        require(won == won[0], "only part of a team wins: call finish instead of win", apply)
        return np.where(won, 1, -1)
    if won.all() or not won.any():
        return np.zeros(players)
    return np.where(won, 1 / won.sum(), -1 / (~won).sum())


def check_draws(sample: Sample) -> None:
    """Warn of a team's ending that is named like a draw, but counts as a loss or a win."""
    setup = sample.setup
    numbers = [
        FIRST_GAME_ENDING + index
        for index, name in enumerate(setup.game.endings)
        if _NAME_OF_A_DRAW.search(name)
    ]
    if not setup.is_team or not numbers:
        return
    endings = set(sampling.random_play(setup, range(_GAMES_FOR_DRAWS)).finished.states["ending"])
    for number in numbers:
        if number in endings or DRAWN not in endings:
            warnings.warn(
                f"{setup.why_no_rival}, so its ending {setup.endings[number]!r} is a loss or a win "
                "if finish makes it. For a draw, which scores a half, call zenv.engine.draw(s)",
                ZenvWarning,
                stacklevel=1,
            )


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
    game = sample.game
    writers = {"dict": game.observe, "features": game.featurize, "raw": game.observe_raw}
    for encoding, function in writers.items():
        seen = first.observe(first.rows, encoding)
        seen_again = second.observe(second.rows, encoding)
        require_same(seen, seen_again, "one position has two different observations", function)
    paid = first.collect_rewards(first.rows, shaped=True)
    paid_again = second.collect_rewards(second.rows, shaped=True)
    require_same(paid, paid_again, "one position has two rewards", sample.game.shaped)


def check_endings(sample: Sample) -> None:
    """Random play or some bot finishes a game by the rules, unless `max_turns` was lowered."""
    setup = sample.setup
    option = setup.game.options.model_fields.get("max_turns")
    if option and setup.blank[0].max_turns < option.default:
        return
    endings = set(sample.finished.states["ending"])
    if endings == {TRUNCATED}:
        _random_bot, *own_bots = sample.bots()
        for bot in own_bots:
            endings |= _endings_of_bot(bot, setup)
    message = "the game never ends but at max_turns, whoever plays: call win or finish"
    require(len(endings - {RUNNING, TRUNCATED}) > 0, message, setup.game.apply)


def _endings_of_bot(bot: Agent, setup: Setup) -> set[int]:
    """The endings of a few games in which a bot plays every seat. One may still be RUNNING."""
    batch = Batch.dealt(setup, game_keys(0, np.arange(4)))
    for _ in range(sampling.MAX_DECISIONS):
        rows = batch.running()
        if not len(rows):
            break
        batch.play(rows, bot.choose(batch, rows))
    return set(batch.states["ending"])


def check_stalling(sample: Sample) -> None:
    """The game ends even if its players always prefer one action. Game n prefers action n."""
    game = sample.game
    options = sample.setup.stored_options
    setup = Setup(game, {**options, "max_turns": 2}) if "max_turns" in options else sample.setup
    action_count = len(setup.action_names)
    preferences = 1 + np.eye(action_count)  # [games, actions]
    batch = Batch.dealt(setup, game_keys(0, np.arange(action_count)))
    for _ in range(sampling.MAX_DECISIONS):
        rows = batch.running()
        if not len(rows):
            break
        batch.play(rows, (batch.masks(rows) * preferences[rows]).argmax(axis=1))
    for row in batch.running():
        require(False, never_ends(f"players who prefer {setup.action_names[row]}"), game.apply)
    truncated = np.flatnonzero(batch.states["ending"] == TRUNCATED)
    require(batch.collect_rewards(truncated) == 0, "a truncated game pays a reward", game.apply)


def check_events(sample: Sample) -> None:
    """Logging events does not change the game, and each event has a text and a JSON scene."""
    plain, logged = sample.positions(40), sample.positions(40)
    actions = any_legal(plain.masks(plain.rows), np.random.default_rng(0))
    plain.play(plain.rows, actions)
    for row, action in enumerate(actions):
        for event in logged.play_logged(row, action):
            _require_showable(event, sample.setup, plain.seat_names)
    require_same(plain.states, logged.states, "logging events changes the game", sample.game.apply)


def _require_showable(event: Event, setup: Setup, names: list[str]) -> None:
    """Raise unless the game's drawing, if it has one, gives the event a text and a JSON scene."""
    drawing = setup.game.drawing
    if drawing is None:
        return
    for tell in (drawing.narrate, drawing.explain):
        if tell is not None:
            sentence = tell(event, names, setup.options)
            require(isinstance(sentence, str), f"{event.kind.name} is not told as text", tell)
    scene = drawing.scene(event.state, setup.options)
    json.dumps(dataclasses.asdict(scene))  # raises if it holds anything but plain data


def check_transitions(sample: Sample) -> None:
    """Where `zenv.transitions` lists a move's outcomes, sampled moves agree with the list."""
    positions = sample.positions(8)
    actions = any_legal(positions.masks(positions.rows), np.random.default_rng(0))
    for row, action in enumerate(actions.tolist()):
        try:
            listed, chances = outcomes_of(positions.take(np.array([row])), action)
        except NoSolverError:
            return
        sampled = positions.take(np.full(_SAMPLED_OUTCOMES, row))
        sampled.resample(sampled.rows, game_keys(row, sampled.rows))
        sampled.play(sampled.rows, np.full(_SAMPLED_OUTCOMES, action))
        message = (
            f"{sample.setup.action_names[action]} has other outcomes than zenv.transitions lists: "
            "call merge_point(s) only where the rest of the move depends on nothing but s"
        )
        tails = _binomial_tails(listed, chances, sampled)
        require(tails > _LEAST_TAIL, message, sample.game.apply)


def _binomial_tails(listed: Batch, chances: np.ndarray, sampled: Batch) -> np.ndarray:
    """For each distinct outcome, the chance of a count at least as extreme as that in `sampled`.

    `chances [listed]` are the probabilities that the outcomes are claimed to have.
    """
    setup = listed.setup
    both = Batch(setup, np.concatenate([listed.states, sampled.states], dtype=setup.dtype))
    distinct_looks, groups = np.unique_inverse(looks(both, both.collect_rewards(both.rows)))
    group_count = len(distinct_looks)
    expected = np.bincount(groups[: len(listed)], chances, group_count).clip(0, 1)
    counts = np.bincount(groups[len(listed) :], minlength=group_count)
    at_most = bdtr(counts, len(sampled), expected)
    at_least = bdtrc(counts - 1, len(sampled), expected)
    return np.minimum(at_most, at_least)
