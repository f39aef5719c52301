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

from zenv.players.sources import loading
from zenv.support.extras import missing_extra

_ENTRY_POINTS = ("runTournament", "runWebGui")

this_thread = threading.local()
"""In a thread that runs a bot's turn, `this_thread.roll` replaces the package's `roll`."""


@cache
def package() -> ModuleType:
    """Import `zombiedice`, undoing its change of working directory and its logging set-up.

    Its `roll` is patched to get dice from zenv's engine, but only in threads that run a bot's turn.
    Most bot files end by starting its tournament or web page, so those do nothing while one loads.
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

    original_roll = zombiedice.roll

    def roll() -> Any:
        return getattr(this_thread, "roll", original_roll)()

    _replace_everywhere("roll", original_roll, roll)
    for name in _ENTRY_POINTS:
        original = getattr(zombiedice, name)
        _replace_everywhere(name, original, _unless_loading(original))
    return zombiedice


def _replace_everywhere(name: str, original: object, replacement: object) -> None:
    """Patch a function in its own module, and in each module that has imported it by name."""
    for module in list(sys.modules.values()):
        if getattr(module, "__dict__", {}).get(name) is original:
            setattr(module, name, replacement)


def prepare_for(code: bytes) -> None:
    """Patch the package before running a file that mentions it, and might start its server."""
    if b"zombiedice" in code and importlib.util.find_spec("zombiedice"):
        package()


def _unless_loading(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, changed to do nothing while a user's file is being loaded."""

    @wraps(function)
    def guarded(*arguments: Any, **keywords: Any) -> Any:
        return None if loading.get() else function(*arguments, **keywords)

    return guarded
