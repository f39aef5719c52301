"""From anything that stands for an agent to an `Agent`."""

import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, ClassVar, Protocol

from zenv.engine import Game
from zenv.engine.setup import Setup, merge_options
from zenv.engine.view import View
from zenv.errors import ZenvError
from zenv.players.adopting import with_trained_options
from zenv.players.agent import Agent
from zenv.players.bots import BotAgent, SolvedAgent, bot_names, match_bot
from zenv.players.external.agent import ProcessAgent
from zenv.players.external.limits import PATIENT
from zenv.players.external.program import Program
from zenv.players.plain import ACT_BATCH, PlainAgent
from zenv.players.policy import Policy, PolicyAgent
from zenv.players.roster import for_any_table, for_players, roster
from zenv.players.search import SearchAgent, SearchArguments
from zenv.players.sources import SourceFile, import_module, is_model, member, read_code
from zenv.players.spec import AgentSpec, Kind, known_names, parse_agent
from zenv.players.stored import StoredPolicy, load_policy
from zenv.players.zombiedice_package import package, prepare_for
from zenv.support.checking import Between, Checked, canonical_name
from zenv.support.entry_points import entry_point
from zenv.support.extras import require_package
from zenv.support.paths import quoted
from zenv.support.reading import MAX_TEXT_BYTES, read_bytes
from zenv.support.wording import brief, unknown

STRONGEST_FIRST = ("optimal", "ppo-v2", "ppo", "heuristic")


class _Bot(Protocol):
    def act(self, view: View, /) -> object: ...


class _BatchBot(Protocol):
    def act_batch(self, views: list[View], /) -> object: ...


class _Model(Protocol):
    """A Stable-Baselines3 algorithm, or its policy."""

    def predict(self, observation: Any, /) -> object: ...


AgentLike = (
    str | os.PathLike[str] | Agent | Policy | Callable[..., object] | _Bot | _BatchBot | _Model
)
"""Whatever `load_agent` takes. A training result counts as a path: that of its run folder."""


class _PolicyArguments(Checked):
    key_noun: ClassVar[str] = "argument"
    sample: bool = False


class _InitArguments(_PolicyArguments):
    players: Annotated[int, Between(1, 127)] | None = None
    """Which of a roster name's policies to take; by default, the one for the game in hand."""


@entry_point
def load_agent(
    agent: AgentLike,
    game: Game | str,
    *,
    options: Mapping[str, Any] | None = None,
    **more_options: Any,
) -> Agent:
    """Make an `Agent` for one game and its options. Call that with a `View` to get its action.

    Args:
        agent: A built-in name such as `heuristic`; the path of a run folder, a policy or a Python
            file; `file.py:name`; a training result; a function or class that takes a `View`; a
            `Policy`; or a Stable-Baselines3 model.
    """
    options = with_trained_options(game, [agent], merge_options(options, more_options))
    return resolve(agent, Setup(game, options))


def resolve(source: AgentLike, setup: Setup) -> Agent:
    """`load_agent`, for a `Setup`. An `Agent` that was made for other options is loaded again."""
    if isinstance(source, Agent):
        if source.setup == setup:
            return source
        if source.setup.game is not setup.game or source.source is None:
            raise ZenvError(f"{source.name} was loaded for {source.setup}, not for {setup}")
        return resolve(source.source, setup)
    if isinstance(source, str | os.PathLike):
        agent = _from_spec(parse_agent(source, setup.game), setup)
        agent.source = source if isinstance(source, str) else Path(source)
    else:
        agent = _from_object(source, setup, name_of(source))
        agent.source = source
    return agent


def spec_of(source: AgentLike, game: Game) -> AgentSpec | None:
    """The parsed name or path that `source` is, or was loaded from. None for a live object."""
    if isinstance(source, Agent):
        source = source.source
    return parse_agent(source, game) if isinstance(source, str | os.PathLike) else None


def find_policy(source: AgentLike, setup: Setup) -> StoredPolicy | None:
    """The stored policy that `source` names, if any, even one for another number of players."""
    spec = spec_of(source, setup.game)
    if spec is None:
        return None
    if spec.kind is Kind.ROSTER:
        players = _InitArguments.check(spec.arguments, spec.text).players or setup.players
        folder = roster(setup.game.name)[canonical_name(spec.target)]
        return StoredPolicy(spec.name, for_players(folder, players), setup.game)
    if spec.kind is Kind.STORED and spec.path:
        _PolicyArguments.check(spec.arguments, spec.text)  # refuses unknown ones
        return StoredPolicy(spec.name, spec.path, setup.game)
    return None


def is_python_bot(source: AgentLike, game: Game) -> bool:
    """Whether `source` is a user's own Python code. This runs none, but refuses a missing file."""
    if isinstance(source, Agent):
        return _is_loaded_python_bot(source, game)
    spec = spec_of(source, game)
    if spec is None:
        return isinstance(source, Policy) or (_is_bot(source) and not is_model(source))
    if spec.is_python and spec.path:
        read_bytes(spec.path, MAX_TEXT_BYTES)  # raises if it cannot be read
    return spec.is_python


def _is_loaded_python_bot(agent: Agent, game: Game) -> bool:
    """Whether an agent is of a user's own class, or was loaded from a user's Python code."""
    is_users_class = not type(agent).__module__.startswith("zenv.")
    if is_users_class:
        return True
    spec = spec_of(agent, game)
    if spec is not None:
        return spec.is_python  # its file is not needed any more, and may have gone
    return agent.source is not None and is_python_bot(agent.source, game)


def name_of(source: AgentLike) -> str:
    """What reports call an agent that has no label."""
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    if isinstance(source, Policy):
        return source.name or name_of(source.function)
    if isinstance(source, Agent):
        return source.name
    return str(getattr(source, "__name__", type(source).__name__))


def as_list(items: object) -> list[Any]:
    """A list or tuple as a list, and anything else as a list of one."""
    return list(items) if isinstance(items, list | tuple) else [items]


def for_other_seats(
    agents: AgentLike | Sequence[AgentLike] | None,
    setup: Setup,
    role: str,
    load: Callable[[AgentLike, Setup], Agent] = resolve,
) -> list[Agent]:
    """Load opponents or teammates: one agent for all other seats, or one for each of them.

    None stands for the game's default opponent. `role` starts any error message.
    """
    sources: list[AgentLike] = as_list(setup.game.default_opponent if agents is None else agents)
    other_seats = setup.players - 1
    if agents is not None and other_seats == 0 and sources:
        raise ZenvError(f"{role}: with players=1 there is no other seat")
    if len(sources) not in (1, other_seats):
        seats = "is 1 other seat" if other_seats == 1 else f"are {other_seats} other seats"
        raise ZenvError(
            f"{role}: {len(sources)} agents were given, but with players={setup.players} there "
            f"{seats}. Give one agent for all other seats, or one for each"
        )
    return [load(source, setup) for source in sources[:other_seats]]


def default_coach(
    game: Game,
    names: Collection[str],
    load: Callable[[str], Agent],
    preferred: Sequence[str] = STRONGEST_FIRST,
) -> Agent:
    """Load the first of `preferred`, or else the default opponent, that is in `names` and loads.

    If none does, the coach is `random`.
    """
    for name in (*preferred, game.default_opponent):
        if name in names:
            with suppress(ZenvError):
                return load(name)
    return load("random")


def _from_spec(spec: AgentSpec, setup: Setup) -> Agent:
    """Load the agent that a parsed name stands for, or say why it stands for none."""
    match spec.kind:
        case Kind.BOT:
            return _built_in_bot(spec, setup)
        case Kind.SOLVED if not spec.arguments:
            return SolvedAgent(spec.label or canonical_name(spec.target), setup)
        case Kind.SEARCH:
            arguments = SearchArguments.check(spec.arguments, spec.text)
            return SearchAgent(spec.name, setup, arguments, _rollout_agent(arguments.bot, setup))
        case Kind.ROSTER:
            return _from_roster(spec, setup)
        case Kind.STORED if spec.path:
            return load_policy(spec.name, spec.path, setup, _should_sample(spec))
        case Kind.MODEL if spec.path:
            require_package("sb3-contrib", spec.text)
            from zenv.players import sb3

            model_arguments = sb3.ModelArguments.check(spec.arguments, spec.text)
            return sb3.saved_model_agent(spec.name, setup, spec.path, model_arguments)
        case Kind.PROGRAM:
            return ProcessAgent(spec.name, setup, Program(spec.target), PATIENT)
        case Kind.PYTHON:
            bot, file = _run_code(spec)
            return _from_object(bot, setup, spec.name, spec.arguments, file)
        case Kind.ZOMBIEDICE:
            from zenv.players.zombiedice import ZombieDiceAgent

            package()  # before the bot's own import of it, which would have side effects
            bot, file = _run_code(spec)
            return ZombieDiceAgent(spec.name, setup, bot, spec.arguments, file)
    raise _not_found(spec.target, setup.game)


def _not_found(name: str, game: Game) -> ZenvError:
    """The error for a name that stands for no agent, with a hint that suits its form."""
    if name.lower().endswith(".zip"):
        trusted = quoted(f"sb3:{name}")
        return ZenvError(f"opening {name} unpickles it; if you trust the file, name it {trusted}")
    if re.search(r"[/\\]|\.safetensors$", name):
        return ZenvError(f"there is no run folder or policy file at {name}")
    error = unknown("agent", name, known_names(game))
    forms = "a run folder, file.py:name, py:module:name, sb3:model.zip or exec:COMMAND"
    return ZenvError(f"{error}; or give {forms}")


def _built_in_bot(spec: AgentSpec, setup: Setup) -> Agent:
    found = match_bot(spec.target, setup.game)
    if found is None:
        raise _not_found(spec.target, setup.game)
    if spec.arguments:
        raise ZenvError(f"the bot {spec.target} takes no arguments")
    bot, setting = found
    return BotAgent(spec.label or canonical_name(spec.target), setup, bot, setting)


def _from_roster(spec: AgentSpec, setup: Setup) -> Agent:
    """Load a shipped policy. If it does not fit the setup, the error suggests one that would."""
    name = canonical_name(spec.target)
    sample = _should_sample(spec)
    folder = for_players(roster(setup.game.name)[name], setup.players)
    try:
        return load_policy(spec.name, folder, setup, sample)
    except ZenvError as error:
        others = [other for other in for_any_table(setup.game.name) if other != name]
        if others:
            raise ZenvError(f"{error}; {others[-1]} plays with any number of players") from None
        raise


def _rollout_agent(name: str | None, setup: Setup) -> Agent:
    """The agent that plays `search`'s rollouts. Only compiled ones are quick enough."""
    spec = parse_agent(name or setup.game.default_opponent, setup.game)
    if spec.kind in (Kind.BOT, Kind.ROSTER, Kind.STORED):
        return _from_spec(spec, setup)
    error = unknown("bot to roll out", name, [*bot_names(setup.game), *roster(setup.game.name)])
    raise ZenvError(f"{error}; or give a run folder")


def _run_code(spec: AgentSpec) -> tuple[Any, SourceFile | None]:
    """Run a Python file or import a module. Returns its named member, and the file if it is one.

    The member is `act` by default, or else `act_batch`.
    """
    file = None
    if spec.path is None:
        module = import_module(spec.target)
    else:
        code = read_code(spec.path)
        prepare_for(code)
        file = SourceFile(spec.path, code)
        module = file.module
    has_only_batches = hasattr(module, ACT_BATCH) and not hasattr(module, "act")
    name = spec.member or (ACT_BATCH if has_only_batches else "act")
    return member(module, name, spec.target), file


def _from_object(
    bot: object,
    setup: Setup,
    name: str,
    arguments: dict[str, Any] | None = None,
    file: SourceFile | None = None,
) -> Agent:
    """Wrap a `Policy`, a Stable-Baselines3 model or a plain bot. `file` is where it came from."""
    if isinstance(bot, Policy):
        if arguments:
            raise ZenvError(f"{name} is a Policy, which takes no arguments")
        return PolicyAgent(name, setup, bot, file)
    if is_model(bot):
        from zenv.players import sb3

        model_arguments = sb3.ModelArguments.check(arguments or {}, name)
        return sb3.live_model_agent(name, setup, bot, model_arguments)
    if not _is_bot(bot):
        what = name if file else brief(bot)
        raise ZenvError(f"{what} is not an agent's name, a bot, a Policy or a model")
    return PlainAgent(name, setup, bot, arguments, file)


def _is_bot(thing: object) -> bool:
    return callable(thing) or hasattr(thing, "act") or hasattr(thing, ACT_BATCH)


def _should_sample(spec: AgentSpec) -> bool:
    """Whether the name has `:sample=true`. Any other argument is refused."""
    return _PolicyArguments.check(spec.arguments, spec.text).sample
