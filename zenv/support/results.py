"""The base class of the results that public functions return."""

import dataclasses
import json
from typing import Any


@dataclasses.dataclass(frozen=True)
class Result:
    def to_dict(self) -> dict[str, Any]:
        """Plain data, as `--json` prints it."""
        return json.loads(self.to_json())

    def to_json(self) -> str:
        """The text that `--json` prints."""
        return json.dumps(dataclasses.asdict(self), indent=2, default=str, allow_nan=False)


@dataclasses.dataclass(frozen=True)
class Estimate(Result):
    """A measured value, with its 95% interval."""

    value: float
    ci_low: float
    ci_high: float
