"""Safetensors files with a JSON description and a checksum. Nothing in them is ever executed."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from zenv.errors import ZenvError
from zenv.support.documents import parse_json
from zenv.support.reading import reading
from zenv.support.writing import write

MAX_BYTES = 1 << 30

_KEY = "zenv"


def write_tensors(path: Path, tensors: Mapping[str, np.ndarray], description: object) -> None:
    """Write a file. If `read_tensors` would refuse it, raise and leave any old file."""
    arrays = {name: np.array(array, order="C") for name, array in tensors.items()}
    # One metadata key, because safetensors writes several in a different order each time.
    header = json.dumps({"description": description, "sha256": _checksum(arrays)})
    parse_json(header, f"cannot write {path}")
    write(path, safetensors.numpy.save(arrays, {_KEY: header}), MAX_BYTES)


def read_tensors(path: Path, kind: str) -> tuple[dict[str, np.ndarray], Any]:
    """The tensors and the description in a file. `kind` names such a file in error messages."""
    with reading(path, MAX_BYTES):
        try:
            with safe_open(path, "np") as file:
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
                metadata = file.metadata() or {}
        except (SafetensorError, ValueError, TypeError, AttributeError) as error:
            raise ZenvError(f"{path} is damaged, or is not a {kind}: {error}") from None
    header = parse_json(metadata.get(_KEY, "null"), path)
    if not isinstance(header, dict) or "description" not in header:
        raise ZenvError(f"{path} is not a zenv {kind}: it has no description")
    if header.get("sha256") != _checksum(tensors):
        raise ZenvError(f"{path} is damaged: its contents do not match their checksum")
    return tensors, header["description"]


def _checksum(tensors: Mapping[str, np.ndarray]) -> str:
    """The SHA-256 of the tensors' names and bytes, in order of name."""
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(name.encode() + tensors[name].tobytes())
    return digest.hexdigest()
