"""`zenv.evaluate`, with a fixed number of games or a stopping rule; and `zenv.sweep`."""

import functools
import math
from dataclasses import dataclass

import zenv
from tests.calibration.checking import LEAST_RIGHT_VERDICTS, Claim, Figure, covers, rate_claims
from tests.calibration.settings import LONG_COUNT, Setting

TRUTH_MARGIN = 3 / math.sqrt(LONG_COUNT)
"""A long count knows the gap between two scores to within this."""


@functools.cache
def long_match(setting, agents):
    return zenv.evaluate(setting.game, setting.load(agents), LONG_COUNT, **setting.arguments())


def match_claims(row, found, truth, method):
    """For the agents and the differences of a match, or of groups."""
    for place, (agent, true) in enumerate(zip(found.agents, truth.agents, strict=True)):
        yield from rate_claims(f"{row}: rates", f"agent {place}", agent, true, method)
    for difference in found.differences:
        first, second = truth.agents
        kind = f"{row}: differences"
        yield covers(kind, "counted", "wins", difference, first.win_rate - second.win_rate)
        if difference.adjusted:
            yield covers(
                kind, method, "wins", difference.adjusted, first.win_rate - second.win_rate
            )
        if difference.score:
            yield covers(kind, method, "score", difference.score, first.score - second.score)


@dataclass(frozen=True)
class Fixed:
    setting: Setting
    agents: tuple
    method: str
    games: int

    def claims(self, seed):
        truth = long_match(self.setting, self.agents)
        return match_claims("match", self._play(seed), truth, self.method)

    def _play(self, seed, **rule):
        agents = self.setting.load(self.agents)
        arguments = self.setting.arguments(self.method)
        return zenv.evaluate(self.setting.game, agents, self.games, seed, **rule, **arguments)


@dataclass(frozen=True)
class Precision(Fixed):
    """`games` is the cap."""

    precision: float

    def claims(self, seed):
        found = self._play(seed, precision=self.precision)
        return match_claims(
            "`precision`", found, long_match(self.setting, self.agents), self.method
        )


@dataclass(frozen=True)
class UntilDecided(Fixed):
    """`games` is the cap. The margin is just under the true gap, where `level` is likeliest."""

    def claims(self, seed):
        truth = long_match(self.setting, self.agents)
        first, *others = (agent.score for agent in truth.agents)
        gap = first - sum(others) / len(others)
        are_equal = abs(gap) < TRUTH_MARGIN
        margin = 0.1 if are_equal else min(0.98 * abs(gap), 0.5)
        found = self._play(seed, until_decided=True, margin=margin)

        right_verdict = "level" if are_equal else found.agents[0 if gap > 0 else 1].name
        figure = Figure("`until_decided`: verdicts", self.method, "verdict", LEAST_RIGHT_VERDICTS)
        yield Claim(figure, found.verdict in (right_verdict, "undecided"))
        yield from match_claims("`until_decided`", found, truth, self.method)


@dataclass(frozen=True)
class Sweep:
    """It varies `max_turns`, so that being cut off is common at one point and rare at the next."""

    setting: Setting
    agents: tuple
    games: int

    def claims(self, seed):
        points = zip(self._play(self.games, seed).points, self._truth.points, strict=True)
        for found, truth in points:
            at = f"at {found.label}"
            for agent, true in zip(found.evaluation.agents, truth.evaluation.agents, strict=True):
                yield from rate_claims("sweep: rates", f"{agent.name} {at}", agent, true, "counted")
            for seat, (wins, true) in enumerate(zip(found.seats, truth.seats, strict=True)):
                yield covers("sweep: rates", "counted", f"seat {seat} {at}", wins, true.value)
            for place, (course, true) in enumerate(zip(found.courses, truth.courses, strict=True)):
                yield from self._course_claims(f"{place} {at}", course, true)

    def _course_claims(self, name, course, truth):
        row = "sweep: lengths and endings"
        yield covers(row, "counted", f"turns of {name}", course.turns, truth.turns.value)
        for ending, true in truth.endings.items():
            share = course.endings.get(ending)  # an ending that it lacks is not printed
            is_right = share is None or share.ci_low <= true.value <= share.ci_high
            yield Claim(Figure(row, "counted", f"{ending} of {name}"), is_right)

    @functools.cached_property
    def _truth(self):
        return self._play(LONG_COUNT, 0)

    def _play(self, games, seed):
        game = self.setting.game
        vary = {"max_turns": [1, 3, 1000]}
        return zenv.sweep(game, self.agents, vary, games, seed, threads=1, **self.setting.options)
