"""What a game provides. The engine does the rest."""

import enum
import importlib
import inspect
import re
import string
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
import pydantic

from zenv import catalogue
from zenv.engine._numba.compile_errors import location_of
from zenv.engine._numba.jit import JIT_DISABLED
from zenv.engine.events import Event
from zenv.engine.layout import Field
from zenv.engine.state import Record
from zenv.errors import ZenvError, ZenvWarning
from zenv.support.checking import Between, Checked, canonical_name
from zenv.support.reading import read_text
from zenv.support.wording import unknown

GameOptions = Any
"""An instance of one game's own subclass of `Options`."""
Scene = Any
"""One game's own dataclass of what the players can see."""
Limits = Mapping[str, tuple[Any, Any]]
"""Each field's least and greatest value, as numbers or as arrays that broadcast against it."""
RowOf = Callable[[Mapping[str, np.ndarray], int], Iterable[np.ndarray]]

MaxTurns = Annotated[
    int,
    Between(1, 1_000_000),
    pydantic.Field(description="The game is truncated after so many turns, of all seats."),
]

ARGUMENT_NAMES = frozenset(
    """against agent agents autoreset_mode batch_size batch_sizes bots chart coach concurrency
    config cross_play dataset_id difference disable_env_checker encoding envs exact fields game
    games groups id illegal imitate info init luck_adjusted margin mask_in_info mask_in_obs
    max_episode_steps max_faults max_memory max_output method move_time num_envs num_games one_turn
    opponent opponents options out outcomes overrides overwrite parts position precision progress
    quick rarest ray record render_mode repeats resume reward rollouts sandbox seat seconds seed
    seeds start_time steps tasks teammates threads top trials until_decided vary vector_kwargs
    vectorization_mode watch wrappers""".split()  # noqa: SIM905
)
"""The arguments of the functions that also take a game's options as keywords."""


class Options(Checked):
    """A game's options. Every game has `players`, with the range that it allows."""

    key_noun: ClassVar[str] = "option"
    players: int

    @classmethod
    def describe(cls) -> list[dict[str, Any]]:
        """A dict for each option, with its `name`, `default`, `range` and `meaning`."""
        defaults = cls.check({}).model_dump(mode="json")
        properties = cls.model_json_schema()["properties"]
        return [
            {
                "name": name,
                "default": defaults[name],
                "range": _range_in_words(properties[name]),
                "meaning": " ".join((field.description or "").split()),
            }
            for name, field in cls.model_fields.items()
        ]

    def configure(self, s: Record) -> None:
        """Copy each option to the blank record's field of that name. Override it to write more."""
        for name, value in self:
            if name in s.dtype.names:
                s[name] = value

    @classmethod
    def implied_by(cls, fields: Mapping[str, Any]) -> dict[str, Any]:
        """The options that a position's fields imply: those of the same name, unless overridden."""
        return {name: fields[name] for name in cls.model_fields if name in fields}


def _range_in_words(schema: Mapping[str, Any]) -> str:
    """The values that an option's JSON schema allows, such as `2 to 8` or `house, none`."""
    if "minimum" in schema:
        return f"{schema['minimum']:,} to {schema['maximum']:,}"
    if schema.get("type") == "boolean":
        return "true, false"
    allowed = [str(value) for value in schema.get("enum", ())]
    for alternative in schema.get("anyOf", ()):
        words = _range_in_words(alternative)
        if words:
            allowed.append(words)
    return ", ".join(allowed)


@dataclass(frozen=True)
class Bot:
    """A compiled player: `play(s)` returns a legal action, and reads nothing hidden."""

    name: str
    summary: str
    play: Callable[..., int]
    setting: int | None = None
    """Passed as `play(s, setting)`."""
    settings: range | None = None
    """For a family named like `brains-N`, the N that it accepts; `setting` is then an example."""
    table: Callable[[GameOptions], np.ndarray] | None = None
    """Builds a lookup array from the options: flat uint8, passed as `play(s, lookup)`."""


@dataclass(frozen=True)
class Drawing:
    """How a game is shown. Text and pictures are made from a scene, so they can leak no card."""

    scene: Callable[[Record, GameOptions], Scene]
    """From a record and the options, a dataclass of what every player can see."""
    text: Callable[[Scene, Sequence[str]], str]
    """A scene as plain text, given the seats' names."""
    picture: Callable[[Scene, Sequence[str]], np.ndarray]
    """A scene as RGB pixels, of one size for a whole game."""
    narrate: Callable[[Event, Sequence[str], GameOptions], str]
    """An event as a sentence, given the seats' names and the options."""
    highlights: Mapping[str, str] = field(default_factory=dict)
    """Regular expressions over the text, each with the Rich style that a terminal gives it."""
    explain: Callable[[Event, Sequence[str], GameOptions], str] | None = None
    """Takes the place of `narrate` for people who play or watch: what happened, and why."""
    headline: Callable[[Scene, Sequence[str]], str] | None = None
    """Takes the place of the first line of `text` for people who play or watch."""
    endings: Mapping[str, str] = field(default_factory=dict)
    """For a co-operative game, each ending in plain words, such as `Lost: no cards are left`."""
    scene_for: Callable[[Record, int, GameOptions], Scene] | None = None
    """With private hands: like `scene`, but of what one seat can see."""
    narrate_for: Callable[[Event, int, Sequence[str], GameOptions], str] | None = None
    """With private hands: like `narrate`, but as one seat is told it."""
    details: Mapping[int, Callable[[Scene, Scene, Sequence[str]], str]] = field(
        default_factory=dict
    )
    """By kind of event, a sentence to add to the log, such as which cards it turned up.

    It gets the scene at the move's previous event, the scene at this one, and the seats' names.
    """
    why_lost: Callable[[Record], str | None] | None = None
    """In a co-operative game that is still running: why it is sure to be lost, or else None.

    The reason must follow from what everybody can see. Every later position must have one too.
    """

    def show(self, s: Record, seat: int | None, options: GameOptions) -> Scene:
        """The scene for a seat. With None, it is the one for everybody."""
        if self.scene_for and seat is not None:
            return self.scene_for(s, seat, options)
        return self.scene(s, options)

    def tell(
        self, event: Event, seat: int | None, names: Sequence[str], options: GameOptions
    ) -> str:
        """An event's sentence for the person in a seat. With None, it is the one for everybody."""
        if self.narrate_for and seat is not None:
            return self.narrate_for(event, seat, names, options)
        describe = self.explain or self.narrate
        return describe(event, names, options)


@dataclass(frozen=True)
class Symmetry:
    """Things that the rules treat alike, such as ranks, so that a network can share weights.

    Each of them is a *row*. Stored policies depend on the rows, as they do on the features.
    """

    features: RowOf
    """From `Layout.places` and a row's number, the indices of the features that describe it."""
    actions: Sequence[Sequence[int]]
    """For each row, the actions that concern it."""
    raw: RowOf | None = None
    """Like `features`, for the `raw` encoding."""

    def rows_in(self, encoding: str) -> RowOf | None:
        """`features` or `raw`; None for an encoding that has no rows."""
        return {"features": self.features, "raw": self.raw}.get(encoding)


@dataclass(frozen=True)
class Erratum:
    """A win that earlier releases gave by mistake, and that stored games may therefore end in."""

    gave_win: Callable[[Record, int], bool]
    """From a position and a legal action, whether that move was taken for a win."""
    correction: str
    """The right rule, as the end of a sentence."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Game:
    """A game: its description, and compiled functions over its record `s`."""

    name: str
    title: str
    summary: str
    options: type[Options]
    state: Sequence[tuple]
    """The record's own fields, as NumPy describes them; flags are `i1`. All start at zero."""
    limits: Callable[[np.ndarray, Record], Limits] | None = None
    """From some records and a blank one, each field's least and greatest value.

    Compiled code checks no index, so games that come from a file are held to these.
    """
    actions: Sequence[str] | Callable[[int], Sequence[str]]
    """The actions' names, or a function from the number of players to them."""

    start: Callable[[Record], None]
    """Deal, and play on to the first decision."""
    legal: Callable[[Record, np.ndarray], None]
    """Mark the actor's legal actions in a cleared mask."""
    apply: Callable[[Record, int], None]
    """Carry out a legal action, and play on to the next decision, setting `s.actor`."""
    resample: Callable[[Record], None] | None = None
    """Redeal all that `s.actor` cannot see, other players' hands included, and keep all it knows.

    The result must not depend on how the hidden cards really lay, or that would leak.
    """
    hidden: Sequence[str] | Callable[[Record, int], Mapping[str, Any]] = ()
    """The fields that no player may see, which `zenv check` varies to find leaks.

    Or a plain function of a record and a seat: for each field, a NumPy index of what is hidden.
    """
    private_hands: bool | None = None
    """Whether a seat may see what another cannot. By default, it may if `hidden` is a function."""

    view: Sequence[Field]
    observe: Callable[[Record, int, Record], None]
    """Write what a seat may know into a cleared record with the fields of `view`."""
    view_is_complete: bool = False
    """A promise that what follows depends on nothing but the actor's view, once nothing is hidden.

    `zenv.transitions` then lists outcomes that look alike as one, without first proving them alike.
    """
    arrange: Callable[[Record, Mapping[str, Any], GameOptions], int] | None = None
    """For `zenv.position`, a plain function that undoes `observe`, and returns the observer's seat.

    It gets a blank record, the fields that were given (ints and arrays, within their bounds), and
    the options. It writes the position into the record, or raises `ZenvError("field: reason")`.
    """
    features: Sequence[Field] = ()
    featurize: Callable[[Record, int, Record], None] | None = None
    """Like `observe`, for `features`. Without it, the features are the view, scaled."""
    raw: Sequence[Field] = ()
    observe_raw: Callable[[Record, int, Record], None] | None = None
    """Like `observe`, for `raw`. Without it, that is the view and the options, scaled."""
    symmetry: Symmetry | None = None

    cooperative: bool = False
    endings: Sequence[str] = ("won",)
    shaped: Callable[[Record, int], float] | None = None
    """A seat's shaped reward since the game began; a step pays the change in it."""
    chapter: Callable[[Record], int] | None = None
    """In a game of separate rounds, the round. Search stops at its end, and scores by `shaped`."""

    bots: Sequence[Bot] = ()
    default_opponent: str = "random"
    solver: Callable[[Any], Any] | None = None
    """From a `Setup`, its `solver.Solver`; or `NoSolverError`, saying which options have one.

    Without it, a small game of one or two players that hides nothing is solved all the same.
    """
    one_turn: "Game | None" = None
    """For `zenv.model`: scoring the most in one turn, as a game whose `shaped` is that score."""
    events: type[enum.IntEnum] | None = None
    drawing: Drawing | None = None
    rules_file: Path | None = None
    """How to play, for people, in Markdown: headings, paragraphs, lists and bold only."""
    rules_terms: Callable[[GameOptions], Mapping[str, object]] | None = None
    """From the options, the text for each `$name` in `rules_file`."""
    browser_table: Path | None = None
    """A JavaScript module that draws the game in the browser, with its `.css` file beside it."""
    daily: bool = False
    """Whether it offers Today's Challenge: each date's deal, with the default options."""
    erratum: Erratum | None = None
    """Lets a replay open whose recorded win the rules no longer give."""
    house_files: Mapping[str, Path] = field(default_factory=dict)
    """For each option that takes a file, the built-in one, which `zenv deck` writes out."""

    def __post_init__(self) -> None:
        """Report an author's mistakes now, before they become pages of compiler errors."""
        if not re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)*", self.name):
            raise ZenvError(f"a game's name is lower-case words and hyphens, not {self.name!r}")
        self._check_action_names()
        self._check_functions_are_compiled()
        self._check_hidden_fields_exist()

    def _check_action_names(self) -> None:
        most_players = self.player_counts[-1]
        for name in self.action_names(most_players):
            if name != canonical_name(name):
                raise ZenvError(
                    f"{self.name}: spell the action {name!r} as {canonical_name(name)!r}"
                )

    def _check_functions_are_compiled(self) -> None:
        if JIT_DISABLED:  # `compiled` then leaves a function plain
            return
        rules = [self.start, self.legal, self.apply, self.resample, self.shaped, self.chapter]
        observations = [self.observe, self.featurize, self.observe_raw]
        bots = [bot.play for bot in self.bots]
        for function in (*rules, *observations, *bots):
            if inspect.isfunction(function):
                where = location_of(function)
                raise ZenvError(f"{where}: decorate {function.__name__} with @compiled")

    def _check_hidden_fields_exist(self) -> None:
        if callable(self.hidden):
            return
        fields = [name for name, *_ in self.state]
        for name in self.hidden:
            if name not in fields:
                raise ZenvError(f"{self.name}: hidden: {unknown('field', name, fields)}")

    def __repr__(self) -> str:
        return f"<Game {self.name}>"

    def __deepcopy__(self, memo: object) -> "Game":
        return self

    def __reduce__(self) -> tuple[object, ...]:
        return _restore, (self.start.__module__, self.name)

    @property
    def player_counts(self) -> range:
        """The numbers of players that it allows."""
        for annotation in self.options.model_fields["players"].metadata:
            if isinstance(annotation, Between):
                return range(int(annotation.low), int(annotation.high) + 1)
        raise ZenvError(f"{self.name}: declare players as Annotated[int, Between(low, high)]")

    @property
    def has_private_hands(self) -> bool:
        """`private_hands`, with its default filled in."""
        return callable(self.hidden) if self.private_hands is None else self.private_hands

    def rules_text(self, options: GameOptions = None) -> str:
        """How to play with these options, in Markdown: `rules_file`, or else the summary."""
        if self.rules_file is None:
            return self.summary
        text = read_text(self.rules_file)
        if self.rules_terms is None:
            return text
        terms = self.rules_terms(self.options.check({}) if options is None else options)
        return string.Template(text).safe_substitute(terms)

    def action_names(self, players: int) -> tuple[str, ...]:
        """The name of each action, by its number."""
        return tuple(self.actions(players) if callable(self.actions) else self.actions)


def register_game(game: Game, env_id: str | None = None) -> None:
    """Make a game of your own known by its name, to zenv, Gymnasium and PettingZoo.

    `env_id` is by default the name in CamelCase, as in `zenv/Pig-v0`. You get a warning for any
    option that is named like an argument of zenv's functions, such as `games`.
    """
    camel_case = game.name.title().replace("-", "")
    catalogue.add(game.name, env_id or f"zenv/{camel_case}-v0", game)
    for name in sorted(ARGUMENT_NAMES.intersection(game.options.model_fields)):
        warnings.warn(
            f"{game.name}: the option {name!r} is named like an argument of zenv's functions, "
            f"which take {name}=... for their own. Rename it, or pass options={{{name!r}: ...}}",
            ZenvWarning,
            stacklevel=2,
        )


def rules(game: Game | str, options: Mapping[str, Any] | None = None) -> str:
    """How to play a game, in Markdown. With `View.text`, it makes a language model's prompt.

    Args:
        options: Those that the rules should describe, such as a view's `options`.
    """
    game = find_game(game)
    return game.rules_text(game.options.check(options or {}, game.name))


def find_game(game: Game | str) -> Game:
    """The game itself, or the one with this name or Gymnasium id."""
    return game if isinstance(game, Game) else catalogue.load(game)


def _restore(module: str, name: str) -> Game:
    """Unpickle a game, which is pickled as its name and the module of its rules."""
    if name not in catalogue.game_names():
        importlib.import_module(module)  # a game from outside zenv registers itself on import
    return find_game(name)
