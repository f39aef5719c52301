"""A measured value with its interval, alone or as the main field of a result."""

from dataclasses import dataclass
from typing import Any, ClassVar

from zenv.reports.results import Result


@dataclass(frozen=True)
class Estimate(Result):
    """A measured value, with its 95% interval."""

    value: float
    ci_low: float
    ci_high: float

    @property
    def width(self) -> float:
        """That of the interval."""
        return self.ci_high - self.ci_low


@dataclass(frozen=True, kw_only=True)
class Measured(Result):
    """A result whose main field, which `_main` names, has a 95% interval."""

    _main: ClassVar[str] = "win_rate"

    ci_low: float
    ci_high: float

    @property
    def estimate(self) -> Estimate:
        """The main value, with its interval."""
        return Estimate(getattr(self, self._main), self.ci_low, self.ci_high)

    @classmethod
    def _field_names(cls) -> list[str]:
        """The interval's ends follow the value that they belong to."""
        ends = ["ci_low", "ci_high"]
        names = [name for name in super()._field_names() if name not in ends]
        after_main = names.index(cls._main) + 1
        return [*names[:after_main], *ends, *names[after_main:]]


def as_fields(name: str, estimate: Estimate) -> dict[str, Any]:
    """The keywords that give a `Measured` result this estimate, for its main field `name`."""
    return {name: estimate.value, "ci_low": estimate.ci_low, "ci_high": estimate.ci_high}


def clipped(value: float, low: float, high: float, least: float = 0, most: float = 1) -> Estimate:
    """An estimate whose value and ends are all moved into the range that is possible."""
    return Estimate(*(float(min(max(number, least), most)) for number in (value, low, high)))
