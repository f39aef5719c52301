"""The first release's helpers for writing an environment, for programs that still use them.

zenv's own environments derive from `BaseEnv` instead.
"""

from abc import ABC
from collections.abc import Sequence
from typing import Any

from gymnasium import spaces

from zenv.engine import Game
from zenv.envs.base import BaseEnv, ResetOptions
from zenv.moved import renamed

_RELEASED_ATTRIBUTES = ("setup", "encoding", "keys", "shaped", "raises")


class Conventions(BaseEnv):
    """`BaseEnv` as a separate object, whose private members have their released public names."""

    with_mask, final_info, render = BaseEnv._with_mask, BaseEnv._final_info, BaseEnv._draw
    warn_of_illegal_action = BaseEnv._warn_of_illegal_action

    def __init__(self, game: Game | str, own_arguments: Sequence[str] = (), /, **arguments: Any):
        self._KEYWORDS = (*own_arguments, *BaseEnv._KEYWORDS)
        super().__init__(game, **arguments)

    def __getattr__(self, name: str) -> Any:
        return object.__getattribute__(self, f"_{name}" if name in _RELEASED_ATTRIBUTES else name)

    def __setstate__(self, state: dict[str, Any]) -> None:
        private = {name: f"_{name}" for name in _RELEASED_ATTRIBUTES}
        vars(self).update({"_numeric": False, "_running_info": {}} | renamed(state, **private))

    def observation_space(self) -> spaces.Space:
        return self._new_spaces()[0]

    def action_space(self) -> spaces.Discrete:
        return self._new_spaces()[1]


class Described(ABC):  # noqa: B024
    """A mixin that exposes three properties of the `Conventions` in `self.conventions`."""

    action_names = property(lambda self: self.conventions.action_names)
    layout = property(lambda self: self.conventions.layout)
    options = property(lambda self: self.conventions.options)


Described.register(BaseEnv)  # in the first release, every environment was an instance


def date_of(reset_options: ResetOptions) -> Any:
    return (reset_options or {}).get("date")
