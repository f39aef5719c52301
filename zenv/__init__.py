"""Three zombie tabletop games as reinforcement-learning environments.

Importing this package registers the Gymnasium and PettingZoo ids, and little else. The public names
are listed in `__init__.pyi`, and each loads its module on first use.
"""

import lazy_loader

import zenv.games  # noqa: F401 (it registers the ids)

__version__ = "0.1.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
