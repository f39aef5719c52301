"""The arguments that evaluations and tournaments have in common."""

from collections.abc import Iterable, Mapping
from typing import Any

from zenv.arena.host import Entry, Host
from zenv.arena.recording import Recording
from zenv.contests.contest import Contest
from zenv.engine import Game
from zenv.engine.chance import check_seed
from zenv.players.external.agent import ProcessAgent
from zenv.players.external.limits import Limits
from zenv.players.loading import spec_of
from zenv.players.spec import Kind
from zenv.support.checking import check_int


class _Omitted(int):
    """A default value that also serves as a sentinel: it shows that the caller gave no value."""


MAX_CONCURRENCY = 1024
DEFAULT_SEED = _Omitted(0)
DEFAULT_GAMES = _Omitted(10_000)


def split_limits(keywords: Mapping[str, Any]) -> tuple[Limits | None, dict[str, Any]]:
    """A contest's limits, if any is among the keywords; and the other keywords."""
    others = dict(keywords)
    limits = {name: others.pop(name, None) for name in Limits.model_fields}
    given = {name: value for name, value in limits.items() if value is not None}
    return Limits.check(given) if given else None, others


def choose_seed(seed: int | None, limits: Limits | None, recording: Recording) -> int:
    """Check the seed. A contest's default is secret, or a bot could deal the games itself.

    A match that is resumed keeps the seed that it drew.
    """
    is_drawn = seed is None or (limits is not None and seed is DEFAULT_SEED)
    if is_drawn:
        return check_seed((recording.stored_heading() or {}).get("seed"))
    return check_seed(seed)


def check_concurrency(concurrency: int) -> int:
    return check_int("concurrency", concurrency, 1, MAX_CONCURRENCY)


def choose_host(
    game: Game, entered: Iterable[Entry], limits: Limits | None, sandbox: bool = True
) -> Host:
    """A contest if there are limits, or if another program plays; and otherwise this process."""
    if limits or any(_is_program(entry.source, game) for entry in entered):
        return Contest(limits, sandbox)
    return Host()


def _is_program(source: Any, game: Game) -> bool:
    if isinstance(source, ProcessAgent):
        return True
    spec = spec_of(source, game)
    return spec is not None and spec.kind is Kind.PROGRAM
