"""Reading files within limits."""

import json
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from zenv.errors import ZenvError
from zenv.support.paths import StrPath

MAX_TEXT_BYTES = 1 << 20


@contextmanager
def reading(path: StrPath, limit: int) -> Iterator[None]:
    """Require a regular file of at most `limit` bytes, and report the block's read errors."""
    try:
        status = Path(path).stat()
        if not stat.S_ISREG(status.st_mode):
            raise ZenvError(f"{path} is not a file")
        if status.st_size > limit:
            raise ZenvError(f"{path} is larger than the limit of {limit:,} bytes")
        yield
    except ZenvError:
        raise
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise ZenvError(f"cannot read {path}: {cause}") from None


def read_bytes(path: StrPath, limit: int) -> bytes:
    with reading(path, limit), Path(path).open("rb") as file:
        return file.read(limit)


def decode(data: bytes, source: object) -> str:
    """Text as editors save it: UTF-8 with or without a BOM, or UTF-16 with one."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ZenvError(f"{source}, line {line}: not UTF-8 text; save the file as UTF-8") from None
    if "\0" in text:
        raise ZenvError(f"{source} is not UTF-8 text; save the file as UTF-8")
    return text


def read_text(path: StrPath, limit: int = MAX_TEXT_BYTES) -> str:
    return decode(read_bytes(path, limit), path)
