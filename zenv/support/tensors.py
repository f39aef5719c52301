"""Safetensors files with a JSON description and a checksum. Nothing in them is ever executed."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from zenv.errors import ZenvError
from zenv.support import files
from zenv.support.documents import parse_json

MAX_BYTES = 1 << 30

_KEY = "zenv"


def write_tensors(path: Path, tensors: Mapping[str, np.ndarray], description: Any) -> None:
    """Refuses, and leaves any old file, if `read_tensors` would refuse the result."""
    files.require_readable_size(path, sum(array.nbytes for array in tensors.values()), MAX_BYTES)
    arrays = {name: np.array(array, order="C") for name, array in tensors.items()}
    # One metadata key, because safetensors writes several in a different order each time.
    note = json.dumps({"description": description, "sha256": _checksum(arrays)})
    parse_json(note, f"cannot write {path}")
    files.write(path, safetensors.numpy.save(arrays, {_KEY: note}), MAX_BYTES)


def read_tensors(path: Path, kind: str) -> tuple[dict[str, np.ndarray], Any]:
    data = files.read_bytes(path, MAX_BYTES)
    try:
        tensors = safetensors.numpy.load(data)
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
    except (SafetensorError, ValueError, KeyError, TypeError) as error:
        raise ZenvError(f"{path} is damaged, or is not a {kind}: {error}") from None
    note = parse_json((header.get("__metadata__") or {}).get(_KEY, "null"), path)
    if not isinstance(note, dict) or "description" not in note:
        raise ZenvError(f"{path} is not a zenv {kind}: it has no description")
    if note.get("sha256") != _checksum(tensors):
        raise ZenvError(f"{path} is damaged: its contents do not match their checksum")
    return tensors, note["description"]


def _checksum(tensors: Mapping[str, np.ndarray]) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(name.encode() + tensors[name].tobytes())
    return digest.hexdigest()
