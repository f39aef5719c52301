"""The base of every typed result."""

import dataclasses
import json
from typing import Any


@dataclasses.dataclass(frozen=True)
class Result:
    def to_dict(self) -> dict[str, Any]:
        """Plain data, as `--json` prints it."""
        return json.loads(self.to_json())

    def to_json(self) -> str:
        return json.dumps(dataclasses.asdict(self), indent=2, default=str, allow_nan=False)
