"""From anything that names an agent to an `Agent`."""

import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar

from zenv.engine import Game
from zenv.engine.setup import Setup, merge_options
from zenv.errors import ZenvError, brief, unknown
from zenv.players.agent import Agent
from zenv.players.bots import bot_names, find_bot
from zenv.players.names import IN_A_FILE, Form, form_of, path_of, split_arguments, split_path
from zenv.players.plain import PlainAgent
from zenv.players.policy import Policy, PolicyAgent
from zenv.players.processes.agent import ProcessAgent
from zenv.players.processes.limits import PATIENT
from zenv.players.processes.program import Program
from zenv.players.roster import for_any_table, for_players, roster
from zenv.players.search import SearchAgent, SearchArguments
from zenv.players.sources import SourceFile, import_module, member
from zenv.players.stored import StoredPolicy, load_policy
from zenv.players.zombiedice_package import package, prepare_for
from zenv.support import files
from zenv.support.checking import Between, Checked, canonical_name

AgentLike = Any
"""A name or path, a function or class that takes a view, a `Policy`, a live model or an `Agent`."""

_CODE = Form.PYTHON, Form.ZOMBIEDICE


class _PolicyArguments(Checked):
    key_noun: ClassVar[str] = "argument"
    sample: bool = False


class _InitArguments(_PolicyArguments):
    players: Annotated[int, Between(1, 127)] | None = None
    """Which of a roster name's policies; by default, the one for the game in hand."""


def load_agent(
    agent: AgentLike,
    game: Game | str,
    *,
    options: Mapping[str, Any] | None = None,
    **more_options: Any,
) -> Agent:
    """Make an agent for one game and its options.

    Args:
        agent: A built-in name such as `heuristic`; the path of a run folder or a policy;
            `file.py:name`; a function or class that takes a `View`; a `Policy`; or a
            Stable-Baselines3 model.
        game: A game's name, or a `Game`.
        options: The game's options, such as `{"players": 3}`. They may also be given as keywords.

    Returns:
        An `Agent`. Call it with a `View` to get its action.
    """
    options = merge_options(options, more_options)
    return resolve(agent, Setup(game, options))


def resolve(source: AgentLike, setup: Setup) -> Agent:
    if isinstance(source, Agent):
        if source.setup == setup:
            return source
        if source.setup.game is not setup.game or source.source is None:
            raise ZenvError(f"{source.name} was loaded for {source.setup}, not for {setup}")
        source = source.source
    if isinstance(source, os.PathLike):
        agent: Agent = load_policy(os.fspath(source), Path(source), setup)
    else:
        agent = (
            _from_name(source, setup) if isinstance(source, str) else _from_object(source, setup)
        )
    agent.source = source
    return agent


def find_policy(source: AgentLike, setup: Setup) -> StoredPolicy | None:
    """The stored policy that `source` names, if any, even one for another number of players."""
    while isinstance(source, Agent):
        source = source.source
    if isinstance(source, os.PathLike):
        return StoredPolicy(os.fspath(source), Path(source), setup.game)
    if not isinstance(source, str):
        return None
    what, arguments = split_arguments(source)
    if folder := roster(setup.game.name).get(canonical_name(what)):
        players = _InitArguments.check(arguments, source).players or setup.players
        return StoredPolicy(source, for_players(folder, players), setup.game)
    if _is_built_in(what, setup) or form_of(what)[0] is not Form.STORED:
        return None
    _sample(source, arguments)
    return StoredPolicy(source, path_of(what), setup.game)


def is_python_bot(source: AgentLike) -> bool:
    """Whether it is a user's own Python code. This runs none, but refuses a missing file."""
    if isinstance(source, Agent):
        is_ours = type(source).__module__.startswith("zenv.")
        if is_ours and isinstance(source.source, str):
            return form_of(split_arguments(source.source)[0])[0] in _CODE
        return not is_ours or (source.source is not None and is_python_bot(source.source))
    if not isinstance(source, str):
        return isinstance(source, Policy) or (
            (callable(source) or hasattr(source, "act")) and not _is_model(source)
        )
    form, place = form_of(split_arguments(source)[0])
    if form in _CODE and (file := IN_A_FILE.fullmatch(place)):
        files.read_bytes(path_of(file[1]), files.MAX_TEXT_BYTES)
    return form in _CODE


def _is_model(bot: object) -> bool:
    policy = getattr(bot, "policy", bot)
    return "stable_baselines3" in sys.modules and hasattr(policy, "obs_to_tensor")


def name_of(source: AgentLike) -> str:
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    if isinstance(source, Policy):
        return source.name or name_of(source.function)
    return (
        source.name
        if isinstance(source, Agent)
        else str(getattr(source, "__name__", type(source).__name__))
    )


def as_list(agents: AgentLike | Sequence[AgentLike]) -> list[AgentLike]:
    return list(agents) if isinstance(agents, list | tuple) else [agents]


def for_other_seats(
    agents: AgentLike | Sequence[AgentLike],
    setup: Setup,
    role: str,
    load: Callable[[AgentLike, Setup], Agent] = resolve,
) -> list[Agent]:
    """One agent for all seats but one, or one for each of them. None is the game's default."""
    sources = as_list(setup.game.default_opponent if agents is None else agents)
    others = setup.players - 1
    if agents is not None and others == 0 and sources:
        raise ZenvError(f"{role}: with players=1 there is no other seat")
    if len(sources) not in (1, others):
        raise ZenvError(
            f"{role}: with players={setup.players}, give one agent or {others}, not {len(sources)}"
        )
    return [load(source, setup) for source in sources[:others]]


def known_names(game: Game) -> list[str]:
    """The agents that can be named without a path."""
    return [*bot_names(game), "search", *roster(game.name)]


def anchored(name: str, game: Game) -> str:
    """An agent's name with any relative path in it made absolute, to be loaded from anywhere."""
    what, arguments = split_arguments(name)
    if canonical_name(what) == "search" and isinstance(bot := arguments.get("bot"), str):
        return re.sub(
            rf"(?<=[:,])\s*bot\s*=\s*{re.escape(bot)}", lambda _: f"bot={anchored(bot, game)}", name
        )
    if canonical_name(what) in known_names(game) or not (parts := split_path(what)):
        return name
    return f"{parts[0]}{Path(parts[1]).absolute()}{parts[2]}{name.strip()[len(what) :]}"


def _is_built_in(what: str, setup: Setup) -> bool:
    """A game's own names come before any file's."""
    return canonical_name(what) in known_names(setup.game) or find_bot(what, setup) is not None


def _from_name(name: str, setup: Setup) -> Agent:
    what, arguments = split_arguments(name)
    if bot := find_bot(what, setup):
        if arguments:
            raise ZenvError(f"the bot {bot.name} takes no arguments")
        return bot
    if canonical_name(what) == "search":
        checked = SearchArguments.check(arguments, name)
        return SearchAgent(name, setup, checked, _to_roll_out(checked.bot, setup))
    if canonical_name(what) in roster(setup.game.name):
        return _from_roster(name, canonical_name(what), setup, _sample(name, arguments))

    match form_of(what):
        case Form.PROGRAM, command:
            return ProcessAgent(name, setup, Program(command), PATIENT)
        case Form.STORED, path:
            return load_policy(name, path_of(path), setup, _sample(name, arguments))
        case Form.MODEL, path:
            from zenv.players import sb3

            policy = sb3.unpickle_policy(path_of(path))
            return sb3.model_agent(name, setup, policy, _sample(name, arguments))
        case Form.ZOMBIEDICE, place:
            from zenv.players import zombiedice

            package()  # before the bot's own import of it
            bot_class, file = _find_code(place)
            return zombiedice.ZombieDiceAgent(name, setup, bot_class, arguments, file)
        case Form.PYTHON, place:
            bot, file = _find_code(place)
            return _from_object(bot, setup, name, arguments, file)
    raise _not_found(what, setup.game)


def _not_found(what: str, game: Game) -> ZenvError:
    if what.lower().endswith(".zip"):
        quoted = files.quoted(f"sb3:{what}")
        return ZenvError(f"opening {what} unpickles it; if you trust the file, name it {quoted}")
    if re.search(r"[/\\]|\.safetensors$", what):
        return ZenvError(f"there is no run folder or policy file at {what}")
    error = unknown("agent", what, known_names(game))
    forms = "a run folder, file.py:name, py:module:name, sb3:model.zip or exec:COMMAND"
    return ZenvError(f"{error}; or give {forms}")


def _from_roster(name: str, entry: str, setup: Setup, sample: bool = False) -> Agent:
    folder = for_players(roster(setup.game.name)[entry], setup.players)
    try:
        return load_policy(name, folder, setup, sample)
    except ZenvError as error:
        if others := [each for each in for_any_table(setup.game.name) if each != entry]:
            raise ZenvError(f"{error}; {others[-1]} plays with any number of players") from None
        raise


def _to_roll_out(name: str | None, setup: Setup) -> Agent:
    name = name or setup.game.default_opponent
    is_playable = _is_built_in(name, setup) or form_of(name)[0] is Form.STORED
    if is_playable and canonical_name(name) != "search":
        return _from_name(name, setup)
    error = unknown("bot to roll out", name, [*bot_names(setup.game), *roster(setup.game.name)])
    raise ZenvError(f"{error}; or give a run folder")


def _find_code(place: str) -> tuple[Any, SourceFile | None]:
    """What `file.py:name` or `module:name` stands for. The name defaults to `act`."""
    if found := IN_A_FILE.fullmatch(place):
        code = files.read_bytes(path := path_of(found[1]), files.MAX_TEXT_BYTES)
        prepare_for(code)
        file = SourceFile(path, code)
        return member(file.module, found[2] or "act", found[1]), file
    module, _, attribute = place.partition(":")
    return member(import_module(module), attribute or "act", module), None


def _from_object(
    bot: Any,
    setup: Setup,
    name: str | None = None,
    arguments: dict[str, Any] | None = None,
    file: SourceFile | None = None,
) -> Agent:
    if isinstance(bot, Policy):
        if arguments:
            raise ZenvError(f"{name} is a Policy, which takes no arguments")
        return PolicyAgent(name or name_of(bot), setup, bot, file=file)
    if _is_model(bot):
        from zenv.players import sb3

        return sb3.model_agent(name or name_of(bot), setup, bot)
    if not (callable(bot) or hasattr(bot, "act")):
        raise ZenvError(f"{name or brief(bot)} is not an agent's name, a bot, a Policy or a model")
    return PlainAgent(name or name_of(bot), setup, bot, arguments, file)


def _sample(name: str, arguments: dict[str, Any]) -> bool:
    return _PolicyArguments.check(arguments, name).sample
