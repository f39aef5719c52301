"""Binding a game's functions into the engine's templates."""

import functools
import inspect
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType

import numpy as np

from zenv.engine import encoding_kernel, kernels
from zenv.engine._numba.jit import compiled, inlined_in_kernel, specialise
from zenv.engine.chance import bot_randint
from zenv.engine.endings import payoff, team_payoff
from zenv.engine.forms import form_of
from zenv.engine.game import Bot, Game
from zenv.engine.state import Record, state_dtype


@compiled
def _play_at_random(s: Record) -> int:
    """Choose uniformly among the legal actions."""
    legal_count = 0
    for allowed in s.legal:
        legal_count += int(allowed)
    to_skip = bot_randint(s, legal_count)
    for action in range(len(s.legal)):
        to_skip -= int(s.legal[action])
        if to_skip < 0:
            break
    return action


RANDOM = Bot("random", "any legal action, evenly", _play_at_random)


def all_bots(game: Game) -> tuple[Bot, ...]:
    """The random bot and then the game's own. A bot's index here is its `CompiledBot.code`."""
    return (RANDOM, *game.bots)


@functools.cache
def dtype_of(game: Game) -> np.dtype:
    """The game's record, which has room for the most players that it allows."""
    max_players = game.player_counts[-1]
    return state_dtype(game.state, max_players, len(game.action_names(max_players)))


@functools.cache
def build(game: Game, template: ModuleType = kernels) -> ModuleType:
    """The game's compiled copy of a template module, by default `kernels`.

    A template calls the game's functions as `game.*`, and the copy of `kernels` as `engine.*`. That
    copy also gets the kernels `encode_view`, `encode_onehot`, `encode_features` and `encode_raw`.
    """
    bindings: dict[str, object] = {"game": _functions(game)}
    # Cached code imports its functions' modules by name, and one file can run under several:
    # `pig`, `__main__`, or the name that `--load` derives from its path.
    names = [f"{each.__module__}.{each.__qualname__}" for each in own_functions(game)]
    sources: list[Path | str] = [*source_files(game), " ".join(names), repr(game.cooperative)]
    if template is not kernels:
        return specialise(template, game.name, bindings | {"engine": build(game)}, sources)
    engine = specialise(kernels, game.name, bindings, sources)
    _add_encoding_kernels(engine, game, sources)
    return engine


def _add_encoding_kernels(engine: ModuleType, game: Game, sources: list[Path | str]) -> None:
    """Give the game's copy of `kernels` an `encode_*` kernel for each form of observation."""

    def add(form: str, fill_in: Callable, write: Callable) -> None:
        bindings = {"engine": engine, "fill_in": fill_in, "write": write}
        copy = specialise(encoding_kernel, game.name, bindings, sources, form)
        setattr(engine, f"encode_{form}", copy.encode)

    add("view", game.observe, encoding_kernel.write_clipped)
    add("onehot", game.observe, encoding_kernel.write_one_hot)
    for name in ("features", "raw"):
        form = form_of(game, name)
        write = encoding_kernel.write_scaled if form.is_default else encoding_kernel.write_clipped
        add(name, form.fill_in, write)


def source_files(game: Game) -> set[Path]:
    """The files whose edit could change the compiled game.

    For each of its functions, these are the files of its package, or else its own file and the
    modules beside it that it imports.
    """
    files: set[Path] = set()
    for name in {function.__module__ for function in own_functions(game)}:
        module = sys.modules.get(name)
        file = Path(getattr(module, "__file__", None) or "")
        if getattr(module, "__package__", "") and file.is_file():
            files.update(file.parent.glob("*.py"))
        else:
            _add_with_imports(file, files)
    return files


def _add_with_imports(file: Path, files: set[Path]) -> None:
    """Add `file`, and recursively each module or package beside it that an import line names."""
    files.add(file)
    source = file.read_bytes() if file.is_file() else b""
    import_lines = re.findall(rb"(?m)^\W*(?:from|import) (.*)", source)
    names = {word.decode() for line in import_lines for word in re.findall(rb"\w+", line)}
    for name in names - {"zenv"}:
        for imported in (*file.parent.glob(f"{name}.py"), *file.parent.glob(f"{name}/*.py")):
            if imported not in files:
                _add_with_imports(imported, files)


def own_functions(game: Game) -> list[Callable]:
    """The game's attributes that are functions, plain or compiled, and its bots' functions."""
    values = [*vars(game).values(), *(bot.play for bot in game.bots)]
    return [value for value in values if inspect.isfunction(getattr(value, "py_func", value))]


@compiled
def _nothing_hidden(s: Record) -> None:
    """The `resample` of a game that has none."""
    pass


@compiled
def _only_chapter(s: Record) -> int:
    """The `chapter` of a game that is not played in separate rounds."""
    return 0


@functools.cache
def _functions(game: Game) -> ModuleType:
    """The `game` that templates call: the game's functions, with defaults for the optional ones.

    It is a module object, because Numba resolves a module's attributes at compile time.
    """
    pay = team_payoff if game.cooperative else payoff
    module = ModuleType(game.name)
    vars(module).update(
        start=game.start,
        legal=game.legal,
        apply=game.apply,
        observe=game.observe,
        resample=game.resample or _nothing_hidden,
        cooperative=game.cooperative,
        payoff=pay,
        shaped=game.shaped or pay,
        chapter=game.chapter or _only_chapter,
        searches_by_shaped=bool(game.chapter and game.shaped),
        play_bot=_switch([_with_arguments(bot) for bot in all_bots(game)]),
    )
    return module


BotCall = Callable[[Record, Record, np.ndarray], int]


def _with_arguments(bot: Bot) -> BotCall:
    """Give a bot the common signature `(s, entry, lookups)`; see `lineup.pack` for the last two."""
    play = bot.play
    if bot.table is not None:
        return inlined_in_kernel(
            lambda s, entry, lookups: play(s, lookups[entry.start : entry.stop])
        )
    if bot.setting is not None:
        return inlined_in_kernel(lambda s, entry, lookups: play(s, entry.setting))
    return inlined_in_kernel(lambda s, entry, lookups: play(s))


def _switch(calls: Sequence[BotCall], code: int = 0) -> BotCall:
    """A compiled if-else chain that calls `calls[entry.code]`, for codes from `code` on."""
    call = calls[code]
    if code == len(calls) - 1:
        return call
    rest = _switch(calls, code + 1)
    return inlined_in_kernel(
        lambda s, entry, lookups: (
            call(s, entry, lookups) if entry.code == code else rest(s, entry, lookups)
        )
    )
