"""What every view shares: its arguments, spaces, final infos and rendering."""

import copy
import functools
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from zenv.engine import Game
from zenv.engine.batch import Batch
from zenv.engine.game import find_game
from zenv.engine.layout import Layout
from zenv.engine.setup import Setup
from zenv.engine.state import FORFEIT, RUNNING
from zenv.errors import ZenvError, ZenvWarning, brief
from zenv.support.checking import choice

RENDER_MODES = ("ansi", "rgb_array", "human")

ARGUMENTS = ("encoding", "mask_in_obs", "reward", "illegal", "info", "render_mode")


METADATA: dict[str, Any] = {"render_modes": list(RENDER_MODES), "render_fps": 2}


def metadata(**more: Any) -> dict[str, Any]:
    """A new dict each time, since wrappers write into it."""
    return copy.deepcopy(METADATA) | more


class Conventions:
    def __init__(
        self,
        game: Game | str,
        own_arguments: Sequence[str] = (),
        /,
        *,
        encoding: str = "features",
        mask_in_obs: bool | Sequence[str] = False,
        reward: str = "win",
        illegal: str = "lose",
        info: str = "named",
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        game = find_game(game)
        for key in options:
            choice("option", key, [*game.options.model_fields, *own_arguments, *ARGUMENTS])
        self.setup = Setup(game, options)
        self.encoding = self.setup.encoder(encoding).name
        self.keys = _observation_keys(mask_in_obs)
        self.shaped = choice("reward", reward, ("win", "shaped")) == "shaped"
        self.raises = choice("value of illegal", illegal, ("lose", "raise")) == "raise"
        self.render_mode = render_mode and choice("render_mode", render_mode, RENDER_MODES)
        self.numeric = choice("value of info", info, ("named", "numeric")) == "numeric"
        self._warned = False
        # What an info holds beside the mask while the game runs.
        self.running_info = self.final_info(RUNNING, False) if self.numeric else {}

    @functools.cached_property
    def layout(self) -> Layout:
        """A copy, because the encoder's is shared with every copy of the environment."""
        return copy.deepcopy(self.setup.encoder(self.encoding).layout)

    def action_space(self) -> spaces.Discrete:
        return spaces.Discrete(len(self.setup.action_names))

    def observation_space(self) -> spaces.Space:
        space = self.setup.encoder(self.encoding).space()
        if self.keys is None:
            return space
        mask = spaces.Box(0, 1, (len(self.setup.action_names),), np.int8)
        return spaces.Dict({self.keys[0]: space, self.keys[1]: mask})

    def with_mask(self, observation: Any, mask: np.ndarray) -> Any:
        """The observation as the user gets it, for one game or a batch."""
        if self.keys is None:
            return observation
        return {self.keys[0]: observation, self.keys[1]: mask.copy()}

    def final_info(self, ending: int, won: bool) -> dict[str, Any]:
        if ending == FORFEIT:
            self.warn_of_illegal_action()
        name = int(ending) if self.numeric else self.setup.endings[ending]
        return {"is_success": bool(won), "ending": name, "illegal_action": bool(ending == FORFEIT)}

    def warn_of_illegal_action(self) -> None:
        if not self._warned:
            self._warned = True
            warnings.warn(
                "an illegal action lost a game: follow the action mask, or pass illegal='raise'",
                ZenvWarning,
                stacklevel=4,
            )

    def render(self, batch: Batch, row: int) -> Any:
        if self.render_mode == "rgb_array":
            return batch.picture(row)
        if self.render_mode == "ansi":
            return batch.text(row)
        if self.render_mode == "human":
            print(batch.text(row), end="\n\n")
        return None


class Described:
    """What a program can read from any of the environments."""

    conventions: Conventions

    @property
    def action_names(self) -> tuple[str, ...]:
        return self.conventions.setup.action_names

    @property
    def ending_names(self) -> tuple[str, ...]:
        """What the numbers in `info["ending"]` stand for, under `info="numeric"`."""
        return self.conventions.setup.endings

    @property
    def layout(self) -> Layout:
        """The observation's fields; `layout.slices` says where each lies."""
        return self.conventions.layout

    @property
    def options(self) -> dict[str, Any]:
        return self.conventions.setup.stored_options


def date_of(reset_options: Mapping[str, Any] | None) -> Any:
    """Other reset options are ignored: wrappers and API tests pass their own."""
    return (reset_options or {}).get("date")


def _observation_keys(mask_in_obs: object) -> tuple[str, str] | None:
    match mask_in_obs:
        case False:
            return None
        case True:
            return "observation", "action_mask"
        case [str(observation), str(mask)] if observation != mask:
            return observation, mask
    raise ZenvError(f"mask_in_obs: give True, False or two key names, not {brief(mask_in_obs)}")
