"""Writing TensorBoard's event files directly, since torch's writer thread hides a full disk."""

import time
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from zenv.errors import ZenvError, ZenvWarning
from zenv.support.extras import needs_package


class TensorBoardLog:
    """A new event file in `folder`. Without TensorBoard, it warns once and writes nothing."""

    def __init__(self, folder: Path, first_step: int) -> None:
        self._path = folder / f"events.out.tfevents.{time.time_ns()}.zenv"
        missing_package = needs_package("tensorboard", "logging to TensorBoard")
        self._is_enabled = missing_package is None
        if missing_package:
            warnings.warn(missing_package, ZenvWarning, stacklevel=1)
        self._append_event(file_version="brain.Event:2")
        # This tells TensorBoard to drop what a killed process logged past its checkpoint.
        self._append_event(step=first_step, session_log={"status": "START"})

    def add(self, step: int, scalars: Mapping[str, float]) -> None:
        values = [{"tag": name, "simple_value": value} for name, value in scalars.items()]
        self._append_event(step=step, summary={"value": values})

    def _append_event(self, **fields: Any) -> None:
        """Append one of TensorBoard's `Event` messages, with these fields and the time."""
        if not self._is_enabled:
            return
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.summary.writer.record_writer import RecordWriter

        event = Event(wall_time=time.time(), **fields)
        try:
            self._path.parent.mkdir(exist_ok=True)
            with self._path.open("ab") as file:
                RecordWriter(file).write(event.SerializeToString())
        except OSError as error:
            raise ZenvError(f"cannot write {self._path}: {error.strerror}") from error
