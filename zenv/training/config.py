"""A training config: what a preset or a user's YAML file may say."""

import copy
import math
import os
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import pydantic

from zenv.engine import Game
from zenv.engine.setup import Setup
from zenv.engine.variants import Variants, refuse_fixed_and_varied
from zenv.errors import ZenvError
from zenv.networks.architecture import Architecture
from zenv.players.spec import with_absolute_paths
from zenv.support.checking import Between, Checked, canonical_name, one_of
from zenv.support.threads import MAX_THREADS
from zenv.support.wording import brief

CONFIG_VERSION = 4
MAX_SEED = 2**32 - 1
MAX_ROLLOUT = 1 << 22
SELF = "self"
PAST = "past"
FINE_TUNING_RATE = 2e-4
"""The first learning rate of a run that has an `init`, unless its user sets one."""

Fraction = Annotated[float, Between(0, 1)]
Games = Annotated[int, Between(1, 10**9)]


def _agent_name(agent: object) -> str:
    """An agent's name or path as text. A live object, which cannot be stored, is refused."""
    if not isinstance(agent, str | os.PathLike | int):
        raise ValueError(
            f"a config is stored, so it takes an agent's name or path, not {brief(agent)}. Save a "
            "Python bot in a file, and give file.py:name"
        )
    return str(agent) if isinstance(agent, int) else os.fspath(agent)


AgentName = Annotated[str, pydantic.BeforeValidator(_agent_name)]


class Schedule(Checked):
    """A number, or `{start, end}` for one that changes linearly over the run."""

    start: Fraction
    end: Fraction

    @pydantic.model_validator(mode="before")
    @classmethod
    def _from_shorthand(cls, data: object) -> object:
        """Read `[start, end]`, or one number for both, as the mapping that it stands for."""
        if isinstance(data, Mapping | cls):
            return data
        if isinstance(data, list | tuple) and len(data) == 2:
            return {"start": data[0], "end": data[1]}
        return {"start": data, "end": data}

    def at(self, progress: float) -> float:
        """The value when this share of the run is done."""
        return self.start + (self.end - self.start) * progress


class PPO(Checked):
    backend: Annotated[str, one_of("compiled", "sb3")] = "compiled"
    """`compiled`, or `sb3` for sb3-contrib's own update: the same algorithm, in torch."""
    n_steps: Annotated[int, Between(1, 1 << 16)] = 32
    """Steps of each game between updates."""
    batch_size: Annotated[int, Between(2, MAX_ROLLOUT)] = 2048
    """Steps in a minibatch; it must divide `num_envs` × `n_steps`."""
    n_epochs: Annotated[int, Between(1, 100)] = 1
    """Passes over each rollout."""
    optimizer: Annotated[str, one_of("adam", "soap")] = "adam"
    """`adam`, or `soap`, which takes a little longer over a step and learns more from it."""
    precondition_frequency: Annotated[int, Between(1, 10**6)] = 20
    """For `soap`: optimiser steps between the slow eigendecompositions of its preconditioner."""
    learning_rate: Schedule = Schedule(start=0.003, end=0)
    """The optimiser's step size: a constant, or `{start, end}` for a linear change over the run."""
    ent_coef: Schedule = Schedule(start=0.005, end=0.005)
    """The weight of the entropy bonus: a number, or `{start, end}`."""
    gamma: Fraction = 1.0
    """The discount."""
    gae_lambda: Fraction = 0.5
    """How far advantages look ahead. Dice are noisy, so low values do best."""
    clip_range: Annotated[float, Between(0.001, 10)] = 0.2
    """How far one update may move an action's probability, as a ratio."""
    vf_coef: Annotated[float, Between(0, 1000)] = 0.5
    """The weight of the value loss."""
    max_grad_norm: Annotated[float, Between(0.001, 1000)] = 0.5
    """Gradients are scaled down to this norm."""


class Opponent(Checked):
    agent: AgentName
    weight: Annotated[float, Between(0.000001, 1_000_000)] = 1.0

    @pydantic.model_validator(mode="before")
    @classmethod
    def _from_name(cls, data: object) -> object:
        return data if isinstance(data, Mapping | cls) else {"agent": data}

    def with_absolute_path(self, game: Game) -> "Opponent":
        """A copy whose name means the same from any folder, so that a run can resume anywhere."""
        name = canonical_name(self.agent)
        if name not in (SELF, PAST):
            name = with_absolute_paths(self.agent, game)
        return Opponent(agent=name, weight=self.weight)


class PastSelves(Checked):
    keep: Annotated[int, Between(1, 64)] = 4
    """How many snapshots the opponent `past` stands for."""
    every: Annotated[int, Between(1, 10**12)] = 1_000_000
    """Steps between snapshots. Each replaces the oldest."""


class Evaluating(Checked):
    opponent: AgentName | None = None
    """The agent to measure the policy against; by default, the game's default opponent."""
    teammate: AgentName | None = None
    """In co-op, the agent to measure the policy beside; by default, the policy takes every seat."""
    vary: dict[str, list[Any]] = {}  # noqa: RUF012
    """Held-out values to measure on, for options that `vary` draws in training."""
    times: Annotated[int, Between(0, 1000)] = 10
    """How often to measure the policy during the run."""
    games: Games = 10_000
    """Games in each of those matches, and against each bot at the end."""
    final_games: Games = 100_000
    """Games at the end against `evaluation.opponent`."""
    luck_adjusted: bool | None = None
    """Whether the closing table has luck-adjusted rates. By default, if the game is solved."""
    exact: bool | Literal["last"] = False
    """Also ask the solver, where there is one: each time, or only the `last` time."""
    keep_policies: bool = False
    """Keep the policy of each time, in `policies/`."""


class Dimension(Checked):
    """`{low, high}`, with `log` or `whole` if wanted; or `{choices}`, or just the list of them."""

    low: float | None = None
    high: float | None = None
    log: bool = False
    whole: bool = False
    choices: tuple[pydantic.JsonValue, ...] = ()

    @pydantic.model_validator(mode="before")
    @classmethod
    def _from_list(cls, data: object) -> object:
        return {"choices": data} if isinstance(data, list | tuple) else data

    @pydantic.model_validator(mode="after")
    def _check_range(self) -> Self:
        if self.low is None or self.high is None:
            has_one_end = self.low is not None or self.high is not None
            if has_one_end or not self.choices:
                raise ValueError("give either low and high, or choices")
        elif self.choices or self.low >= self.high or (self.log and self.low <= 0):
            raise ValueError("low must be below high, above 0 for log, and come without choices")
        return self

    def extremes(self) -> tuple[Any, ...]:
        """All the choices, or both ends of the range."""
        kind: Any = int if self.whole else float
        return self.choices or (kind(self.low), kind(self.high))


class Tuning(Checked):
    trials: Annotated[int, Between(1, 100_000)] = 40
    """Trials that `zenv tune` runs."""
    steps: Annotated[int, Between(1, 10**12)] | None = None
    """Steps in each trial; by default, `steps`."""
    at_once: Annotated[int, Between(1, 1000)] = 4
    """Trials chosen together, and so the most that Ray can run side by side."""
    space: Annotated[dict[str, Dimension], pydantic.Field(min_length=1)] = {  # noqa: RUF012
        "ppo.learning_rate.start": Dimension(low=1e-3, high=2e-2, log=True),
        "ppo.ent_coef.start": Dimension(low=3e-3, high=0.2, log=True),
        "ppo.gae_lambda": Dimension(low=0, high=0.95),
    }
    """By dotted key: `{low, high}`, with `log` or `whole` if wanted, or a list of choices."""


class Config(Checked):
    version: Annotated[int, Between(1, CONFIG_VERSION)] = CONFIG_VERSION
    """The format of this file."""
    game: str
    """The game's name."""
    options: dict[str, Any] = {}  # noqa: RUF012
    """The game's options."""
    vary: dict[str, list[Any]] = {}  # noqa: RUF012
    """Options to draw anew for each game, in training and in evaluation: `{reserve: [5, 6, 7]}`."""
    encoding: Annotated[str, one_of("features", "raw", "onehot")] = "features"
    """`features`, `raw` or `onehot`."""
    reward: Annotated[str, one_of("win", "shaped")] = "win"
    """`win` or `shaped`."""
    opponents: Annotated[tuple[Opponent, ...], pydantic.Field(max_length=32)] = ()
    """Names or `{agent, weight}`; also `self` and `past`. If empty, the default opponent."""
    past: PastSelves = PastSelves()
    all_seats: bool = False
    """Learn from every seat that `self` plays too; `steps` then counts those decisions as well."""
    init: str | None = None
    """A stored policy whose weights to start from, or any other agent to imitate first."""
    imitation_steps: Annotated[int, Between(1, 10**12)] = 1_000_000
    """How many of that agent's decisions to learn from. They are not part of `steps`."""
    imitation_learning_rate: Fraction = 0.005
    """The first learning rate of imitation, which falls linearly to 0."""
    steps: Annotated[int, Between(0, 10**12)] = 5_000_000
    """The learner's decisions in all, rounded up to whole rollouts. 0 is for `init` alone."""
    seed: Annotated[int, Between(0, MAX_SEED)] = 0
    """Fixes the deals, the first weights and every random choice."""
    num_envs: Annotated[int, Between(1, 1 << 16)] = 1024
    """Games played at once."""
    threads: Annotated[int, Between(1, MAX_THREADS)] | None = None
    """By default all cores, but one with `ppo.backend: sb3`, whose results depend on the number."""
    checkpoint_seconds: Annotated[float, Between(0, 86_400)] = 30.0
    """Time between checkpoints."""
    network: Architecture = Architecture()
    ppo: PPO = PPO()
    evaluation: Evaluating = Evaluating()
    tune: Tuning = Tuning()

    @pydantic.field_validator("opponents", mode="before")
    @classmethod
    def _as_list(cls, data: object) -> object:
        """Read a single opponent as a list of one, and an empty value as a list of none."""
        if isinstance(data, list | tuple):
            return data
        return [data] if data else []

    @pydantic.model_validator(mode="after")
    def _check_rollout(self) -> Self:
        """Refuse settings that are each allowed, but together make no workable rollout."""
        if self.all_seats and self.ppo.backend == "sb3":
            raise ValueError("all_seats needs ppo.backend: compiled; sb3 learns from one seat")
        if self.rollout_steps > MAX_ROLLOUT:
            raise ValueError(f"num_envs × ppo.n_steps is above the limit of {MAX_ROLLOUT:,}")
        if self.rollout_steps < 2 or self.rollout_steps % self.batch_size:
            raise ValueError(
                f"ppo.batch_size ({self.ppo.batch_size}) must divide num_envs × ppo.n_steps "
                f"({self.rollout_steps}), which must be at least 2"
            )
        return self

    @property
    def rollout_steps(self) -> int:
        """The steps in one rollout, over all games."""
        return self.num_envs * self.ppo.n_steps

    @property
    def batch_size(self) -> int:
        """The steps in a minibatch, which is never larger than a rollout."""
        return min(self.ppo.batch_size, self.rollout_steps)

    @property
    def updates(self) -> int:
        """How many rollouts it takes to reach `steps`."""
        return math.ceil(self.steps / self.rollout_steps)

    @property
    def snapshot_count(self) -> int:
        """How many past selves the run keeps: none, unless `past` is among its opponents."""
        plays_past = any(opponent.agent == PAST for opponent in self.opponents)
        return self.past.keep if plays_past else 0

    def setup(self) -> Setup:
        """The game with its options. Any that vary have their first values."""
        return self.variants().setups[0]

    def variants(self) -> Variants:
        refuse_fixed_and_varied(self.options, self.vary)
        return Variants(Setup(self.game, self.options), self.vary, self.encoding)

    def changed(self, changes: Mapping[str, Any]) -> "Config":
        """A validated copy, with other values at dotted keys such as `ppo.gamma`."""
        data = self.model_dump(mode="json")
        for dotted_key, value in changes.items():
            *parent_keys, last_key = dotted_key.split(".")
            section = data
            for key in parent_keys:
                section = section.setdefault(_as_spelled_in(section, key), {})
                if not isinstance(section, dict):
                    raise ZenvError(f"cannot set {brief(dotted_key)}: {key} has no keys of its own")
            section[_as_spelled_in(section, last_key)] = copy.deepcopy(
                value
            )  # a later key may go in it
        return Config.check(data, "config")


def _as_spelled_in(mapping: Mapping[str, Any], key: str) -> str:
    """The mapping's own spelling of a key, ignoring case and separators; else the key itself."""
    for known in mapping:
        if canonical_name(known) == canonical_name(key):
            return known
    return key
