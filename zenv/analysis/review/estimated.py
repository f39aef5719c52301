"""A review by rollouts, for any game.

A candidate is one of the agent's decisions, with another move to try there. Both moves are played
in the same resampled worlds, and the coach then takes over the agent's seat. Successive rounds of
rollouts shorten the list of candidates. Those that look worst were partly just unlucky, so the
reported figures come from fresh games and rollouts, which avoids that selection bias.
"""

import numpy as np

from zenv.analysis.measure import measure_of
from zenv.analysis.review.mistakes import Mistake, in_words
from zenv.analysis.review.report import Review
from zenv.analysis.review.rollouts import Candidates, Gains, Rollouts, coach_actions
from zenv.analysis.review.sampling import DecisionSample, sample_decisions
from zenv.arena.match import Match
from zenv.players.agent import Agent
from zenv.stats.estimate import Estimate, as_fields
from zenv.stats.means import mean_of
from zenv.support.progress import StagedProgress, stage

# For each mistake that is to be reported: the candidates at first, and after each round.
FIRST_CANDIDATES = 64
SURVIVORS_BY_ROUND = (16, 4, 1)


def review_by_rollouts(
    match: Match,
    coach: Agent,
    top: int,
    games: int,
    rollouts: int,
    threads: int,
    progress: StagedProgress | None,
) -> Review:
    """Estimate the `top` costliest mistakes of the match's first agent, and what all cost."""
    sample = sample_decisions(match, range(games), stage(progress, "watching it play"))
    agents = [coach, *match.agents[1:]]
    trials = Rollouts(agents, sample.batch, sample.actions, match.seed, threads, progress)
    coachs_moves = coach_actions(coach, sample.batch)
    total_cost = _total_cost(trials, sample, coachs_moves, games, worlds=4 * rollouts * top)

    hashes = sample.hashes()
    candidates = _first_candidates(sample, hashes, coachs_moves, FIRST_CANDIDATES * top, match.seed)
    candidates = _shortlist(trials, candidates, hashes, top, rollouts)

    fresh = sample_decisions(match, range(games, 2 * games), stage(progress, "counting positions"))
    is_repeat = fresh.hashes() == hashes[candidates.rows, None]  # [candidates, fresh decisions]
    frequencies = is_repeat.sum(axis=1) * fresh.weight / games
    gains = trials.run(candidates, rollouts, "confirming")
    return Review(
        game=match.setup.game.name,
        options=match.setup.stored_options,
        agent=match.agents[0].name,
        exact=False,
        coach=coach.name,
        against=[agent.name for agent in match.agents[1:]],
        **as_fields("total_cost", total_cost),
        mistakes=_mistakes(sample, candidates, gains, frequencies),
        games=games,
        seed=match.seed,
        truncated=sample.truncated,
        forfeited=sample.forfeited,
        measure=measure_of(match.setup),
    )


def _total_cost(
    trials: Rollouts, sample: DecisionSample, coachs_moves: np.ndarray, games: int, worlds: int
) -> Estimate:
    """The win chance that the agent loses in a game by not following the coach.

    `worlds` are shared out among the decisions at which the two differ.
    """
    differing = np.flatnonzero(coachs_moves != sample.actions)
    worlds_each = max(1, worlds // max(len(differing), 1))
    candidates = Candidates(differing, coachs_moves[differing])
    losses = trials.run(candidates, worlds_each, "trying the coach's moves").means * sample.weight
    loss_by_game = np.bincount(sample.games[differing], weights=losses, minlength=games)
    return mean_of(float(loss_by_game.mean()), float(loss_by_game.std()), games, outlier=1)


def _first_candidates(
    sample: DecisionSample, hashes: np.ndarray, coachs_moves: np.ndarray, most: int, seed: int
) -> Candidates:
    """Up to `most` candidates: the coach's moves first, and common decisions before rare ones."""
    _, distinct_rows, occurrences = np.unique(hashes, return_index=True, return_counts=True)
    is_alternative = sample.batch.masks(distinct_rows)  # [distinct decisions, actions]
    is_alternative[np.arange(len(distinct_rows)), sample.actions[distinct_rows]] = False
    decisions, alternatives = np.nonzero(is_alternative)
    candidates = Candidates(distinct_rows[decisions], alternatives)

    is_not_coachs = alternatives != coachs_moves[candidates.rows]
    tie_break = np.random.default_rng(seed).random(len(alternatives))
    order = np.lexsort([tie_break, -occurrences[decisions], is_not_coachs])  # the last key leads
    return candidates.take(order[:most])


def _shortlist(
    trials: Rollouts, candidates: Candidates, hashes: np.ndarray, top: int, rollouts: int
) -> Candidates:
    """Narrow the candidates down to `top`, in rounds that each spend `top * rollouts` rollouts.

    They are ranked by a cautious estimate of their gain, times how often their decision occurs.
    """
    _, inverse, counts_by_hash = np.unique(hashes, return_inverse=True, return_counts=True)
    occurrences = counts_by_hash[inverse]  # [decisions]
    for round_number, survivors in enumerate(SURVIVORS_BY_ROUND, 1):
        worlds_each = max(1, rollouts * top // max(len(candidates.rows), top))
        gains = trials.run(candidates, worlds_each, f"trying other moves, round {round_number}")
        best_first = np.argsort(-gains.cautious_means * occurrences[candidates.rows], kind="stable")
        candidates = candidates.take(best_first)
        if round_number == len(SURVIVORS_BY_ROUND):
            candidates = _first_at_each_decision(candidates)
        candidates = candidates.take(slice(survivors * top))
    return candidates


def _first_at_each_decision(candidates: Candidates) -> Candidates:
    """The candidates in their order, less any whose decision an earlier one has too."""
    _, first_indices = np.unique(candidates.rows, return_index=True)
    return candidates.take(np.sort(first_indices))


def _mistakes(
    sample: DecisionSample, candidates: Candidates, gains: Gains, frequencies: np.ndarray
) -> list[Mistake]:
    """The candidates as mistakes: the confirmed ones first, and among those the costliest."""
    names = sample.batch.setup.action_names
    mistakes = []
    for candidate, row in enumerate(candidates.rows):
        loss = gains.loss(candidate)
        frequency = float(frequencies[candidate])
        mistake = Mistake(
            position=in_words(sample.batch, row),
            move=names[sample.actions[row]],
            better_move=names[candidates.alternatives[candidate]],
            **as_fields("loss", loss),
            frequency=frequency,
            cost=frequency * loss.value,
        )
        mistakes.append(mistake)
    return sorted(mistakes, key=lambda each: (each.ci_low <= 0, -each.cost, -each.loss))
