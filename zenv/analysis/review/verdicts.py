"""How somebody played next to the coach, in a word and in sentences for a player."""

import enum

from zenv.engine.phrases import counted
from zenv.stats.estimate import Estimate


class Verdict(enum.StrEnum):
    WORSE = "worse"
    BETTER = "better"
    SAME = "same"
    """Every move was the coach's; or in an exact review, as good as the best."""
    CANNOT_TELL = "cannot tell"


def verdict_on(given_up: Estimate) -> Verdict:
    """The verdict that a total loss supports."""
    if given_up.ci_low > 0:
        return Verdict.WORSE
    if given_up.ci_high < 0:
        return Verdict.BETTER
    return Verdict.SAME if given_up.width == 0 else Verdict.CANNOT_TELL


def verdict_in_words(verdict: Verdict, name: str, coach: str) -> str:
    if verdict is Verdict.SAME:
        return f"{name} chose as {coach} would, in every decision that mattered."
    if verdict is Verdict.CANNOT_TELL:
        return f"This review cannot tell whether {name} played better or worse than {coach}."
    return f"{name} played {verdict} than {coach}."


def points(chance: float, sign: str = "") -> str:
    """A difference of two chances as a number of percentage points, such as `1.5` or `0.04`."""
    digits = 2 if abs(chance) < 0.01 else 1
    return f"{100 * chance:{sign}z.{digits}f}"


def estimated_summary(
    name: str, coach: str, decisions: int, differing: int, given_up: Estimate, measure: str
) -> str:
    """The verdict, and what an average move cost among the `differing` ones."""
    if decisions == 0:
        return f"{name} had no decision that could change the result."
    verdict = verdict_on(given_up)
    opening = verdict_in_words(verdict, name, coach)
    if verdict is Verdict.SAME:
        return opening
    subject = "That move" if differing == 1 else "On average, each of those moves"
    mean = -given_up.value / differing
    low = -given_up.ci_high / differing
    high = -given_up.ci_low / differing
    return (
        f"{opening} Of {counted(decisions, 'decision')}, {differing:,} differed from what {coach} "
        f"would choose. {subject} changed the {measure} by {points(mean, '+')} percentage "
        f"points (95% interval: {points(low, '+')} to {points(high, '+')})."
    )


def exact_summary(name: str, decisions: int, mistakes: int, given_up: float, measure: str) -> str:
    """How many mistakes there were, and what an average one cost."""
    if decisions == 0:
        return f"{name} had no decision that could change the result."
    if mistakes == 0:
        return f"{name} played perfectly, in {counted(decisions, 'decision')}."
    subject = "It" if mistakes == 1 else "On average, each"
    return (
        f"{name} made {counted(mistakes, 'mistake')} in {counted(decisions, 'decision')}. "
        f"{subject} lowered the {measure} by {points(given_up / mistakes)} percentage points."
    )
