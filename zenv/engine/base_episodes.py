"""What all environments share: which game each slot plays next, and what is seen of it."""

import datetime
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.chance import check_seed, daily_deal, derive, origins
from zenv.engine.kernels import MAX_REDEALS, NEXT_STEP, SAME_STEP
from zenv.engine.setup import Setup
from zenv.engine.state import record_dtype
from zenv.errors import ZenvError

NO_DECISION = f"{MAX_REDEALS:,} games in a row ended before the learner's first decision"


class BaseEpisodes(ABC):
    """A *slot* is one environment: a row of the batch, through all its episodes.

    A finished game is dealt anew at its next step, or with `SAME_STEP` at once; its last position
    is then in `finished`.
    """

    SLOT = (
        ("origin", "u8"),  # the key from which all its episodes' keys derive
        ("episode", "i8"),  # the number of the next one
    )
    observer: int

    def __init__(
        self,
        setup: Setup,
        slots: np.ndarray,
        *,
        shaped: bool = False,
        autoreset: int = NEXT_STEP,
        encoding: str = "features",
        threads: int = 1,
    ) -> None:
        self.setup, self.slots, self.encoding, self.threads = setup, slots, encoding, threads
        self.shaped, self.autoreset = shaped, autoreset
        self.batch = Batch.blank(setup, len(slots))
        self.finished = Batch.blank(setup, len(slots) if autoreset == SAME_STEP else 0)
        self.started = False
        self.seed(None)
        self._derive()

    def _derive(self) -> None:
        """Build what a pickle leaves out."""
        fields = [("blank", self.setup.dtype), ("seat", "i8"), ("autoreset", "i8"), ("shaped", "?")]
        self._settings = np.zeros(1, record_dtype(fields))
        self._settings[0] = self.setup.blank[0], 0, self.autoreset, self.shaped
        self.encoder = self.setup.encoder(self.encoding)

    def __getstate__(self) -> dict[str, Any]:
        derived = ("_settings", "encoder", "_kernel")
        return {name: value for name, value in vars(self).items() if name not in derived}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if not self.is_valid():
            raise ZenvError("these saved games are damaged")
        self._derive()

    def is_valid(self) -> bool:
        """Whether compiled code can safely be given these games, which came from outside."""
        count = len(self.slots)
        sizes = count, count if self.autoreset == SAME_STEP else 0
        return (len(self.batch), len(self.finished)) == sizes and self.batch.is_valid()

    def require_started(self) -> None:
        if not self.started:
            raise ZenvError("there is no game under way: call reset()")

    def seed(self, seed: int | Sequence[int | None] | None, rows: np.ndarray | None = None) -> None:
        """Start the slots' episodes again. With a list, each slot plays as a lone game would."""
        rows = self.batch.rows if rows is None else rows
        if isinstance(seed, Sequence | np.ndarray):
            if len(seed) != len(self.batch):
                raise ZenvError(f"expected {len(self.batch)} seeds, not {len(seed)}")
            rows = np.array([row for row in rows.tolist() if seed[row] is not None], np.int64)
            self.slots["origin"][rows] = [
                origins(check_seed(seed[row]), 0)[0] for row in rows.tolist()
            ]
        else:
            self.slots["origin"][rows] = origins(check_seed(seed), rows)
        self.slots["episode"][rows] = 0

    def reset(
        self,
        rows: np.ndarray,
        date: datetime.date | str | None = None,
        positions: Batch | None = None,
    ) -> None:
        """Begin each slot's next episode, or that date's, which uses up no episode.

        With `positions`, one for each row, the episode's key draws only what lies ahead.
        """
        slots = self.slots
        if date is not None:
            own_sequence = slots[["origin", "episode"]][rows]
            slots["origin"][rows], slots["episode"][rows] = origins(*daily_deal(date)), 0
        if positions is None:
            self._deal(rows)
        else:
            keys = derive(slots["origin"][rows], slots["episode"][rows])
            slots["episode"][rows] += 1
            self.batch.put(rows, positions, keys)
            self.batch.collect_rewards(rows, self.shaped)  # what came before is nobody's reward
            self._take_seats(rows, keys)
        if date is not None:
            slots[["origin", "episode"]][rows] = own_sequence
        self.started = True

    @abstractmethod
    def _deal(self, rows: np.ndarray) -> None:
        """Deal each slot's next game, and play on to the learner's first decision."""

    def _take_seats(self, rows: np.ndarray, keys: np.ndarray) -> None:  # noqa: B027
        """Settle who plays which seat of the positions that these rows have just been given."""

    def read(self) -> tuple[np.ndarray, np.ndarray]:
        """The encoder's numbers, and int8 masks."""
        return self.encoder.read(self.batch.states, self.batch.rows, self.observer)

    def read_finished(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.encoder.read(self.finished.states, rows, self.observer)
