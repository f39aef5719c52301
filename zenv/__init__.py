"""Three zombie tabletop games as reinforcement-learning environments.

Importing this package registers the Gymnasium and PettingZoo ids, and little else. The public names
are listed in `__init__.pyi`, and each loads its module on first use.
"""

from typing import Any

import lazy_loader

import zenv.moved  # first, since it hooks the imports that follow

# isort: split
import zenv.games

__version__ = "0.1.0"

_public, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    return _public(name) if name in __all__ else zenv.moved.find(__name__, name)
