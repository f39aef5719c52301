"""The `zombiedice` package, adapted so that bots written for it can play here."""

import importlib.util
import logging
import os
import sys
import threading
from collections.abc import Callable
from contextlib import chdir
from functools import cache, wraps
from types import ModuleType
from typing import Any

from zenv.errors import missing_extra
from zenv.players.sources import loading

_SHOWS = ("runTournament", "runWebGui")

this_thread = threading.local()
"""Its `roll`, in a thread that runs a bot's turn."""


@cache
def package() -> ModuleType:
    """`zombiedice`, imported without its change of folder and its logging set-up.

    Its `roll` is replaced by one that asks the engine in our threads, and is the same elsewhere.
    Its tournament and web page, which most bot files end by starting, do nothing while we load one.
    """
    guard = logging.NullHandler()  # basicConfig does nothing if the root logger has a handler
    logging.root.addHandler(guard)
    try:
        with chdir(os.curdir):
            import zombiedice
    except ModuleNotFoundError:
        raise missing_extra("zombiedice", "a zombiedice bot") from None
    finally:
        logging.root.removeHandler(guard)

    theirs = zombiedice.roll

    def roll() -> Any:
        return getattr(this_thread, "roll", theirs)()

    ours = {name: _unless_loading(getattr(zombiedice, name)) for name in _SHOWS} | {"roll": roll}
    for name, replacement in ours.items():
        original = getattr(zombiedice, name)
        for module in list(sys.modules.values()):  # also wherever it was imported by name
            if getattr(module, "__dict__", {}).get(name) is original:
                setattr(module, name, replacement)
    return zombiedice


def prepare_for(code: bytes) -> None:
    """Call before running a bot's file, whose last line may start that package's server."""
    if b"zombiedice" in code and importlib.util.find_spec("zombiedice"):
        package()


def _unless_loading(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def guarded(*arguments: Any, **keywords: Any) -> Any:
        return None if loading.get() else function(*arguments, **keywords)

    return guarded
