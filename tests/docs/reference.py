"""docs/api.md, from the docstrings. `make docs` rewrites it, and a test checks it."""

import ast
import dataclasses
import functools
import inspect
import itertools
import pkgutil
import re
import textwrap

import zenv
import zenv.engine
from tests.docs.tables import ROOT
from zenv.reports.results import Result

PAGE = ROOT / "docs/api.md"
INTRODUCTION = """# API reference

This page lists every public function and class. It is generated from the docstrings by `make docs`.
The [glossary](architecture.md#glossary) explains the terms. These arguments mean the same
everywhere, so the entries do not repeat them:

- `game`: A game's name, such as `"village"`, or a `Game`.
- `agent`, `agents`: Anything that [stands for an agent](agents.md): a name, a path, a function or a
  training result.
- `options`, `**more_options`: The game's options, as a dict or as keywords, such as `players=3`.
- `seed`: Fixes every random draw, so that the same call gives the same result. `None` draws a seed.
- `progress`: `True` shows a progress bar, which is the default in a notebook. A function is called
  as `progress(done, total)`, in some functions with the name of the stage as a third argument.
- `threads`: The most threads to use; by default, one for each core. It never changes a result.
- `ray`: A [Ray cluster](installing.md#scaling-out) to work on: `local`, `auto` or an address.
- `s`: In a game's own functions, the record that holds one game's state.

In an array's shape, `actions` is the number of the game's actions, and `size` is the length of an
observation. A mistake in an argument raises `ZenvError`. Every result prints as a report, and has
`tables()`, `to_csv()`, `to_html()`, `to_dict()` and `to_json()`.
"""
ENVIRONMENTS = [
    "zenv.sb3_env",
    "zenv.pettingzoo_env",
    "zenv.self_play_env",
    "zenv.envs.base.BaseEnv",
    "zenv.envs.base.LearnerEnv",
    "zenv.envs.single.GameEnv",
    "zenv.envs.vector.GameVectorEnv",
    "zenv.envs.sb3.GameVecEnv",
    "zenv.envs.aec.GameAECEnv",
    "zenv.envs.self_play.SelfPlayEnv",
]
ELSEWHERE = [
    "zenv.analysis.exact_values.best_response",
    "zenv.arena.replay.Replay",
]


def sections():
    """Each section's title, and the things in it by their public names."""
    names = ("Functions", "Environments", "Classes", "Results", "Errors", "Writing a game")
    found = {title: {} for title in names}
    for name in dict.fromkeys([*ENVIRONMENTS, *(f"zenv.{n}" for n in zenv.__all__), *ELSEWHERE]):
        thing = pkgutil.resolve_name(":".join(name.rsplit(".", 1)))
        if name in ENVIRONMENTS:
            title = "Environments"
        elif not inspect.isclass(thing):
            title = "Functions"
        elif issubclass(thing, Result):
            title = "Results"
        else:
            title = "Errors" if issubclass(thing, BaseException) else "Classes"
        found[title][name] = thing
    for result in parts_of(found["Results"].values()):
        found["Results"][result.__name__] = result
    for name in zenv.engine.__all__:
        found["Writing a game"][f"zenv.engine.{name}"] = getattr(zenv.engine, name)
    return found


def descendants(kind):
    for child in kind.__subclasses__():
        yield child
        yield from descendants(child)


def parts_of(results):
    """The results that the fields of these hold, at any depth."""
    known = {kind.__name__: kind for kind in descendants(Result)}
    reached = list(results)
    given = len(reached)
    for result in reached:
        words = re.findall(r"\w+", " ".join(str(f.type) for f in dataclasses.fields(result)))
        reached += [
            known[w] for w in dict.fromkeys(words) if w in known and known[w] not in reached
        ]
    return reached[given:]


def members(kind):
    """A class's public methods and properties, but for those of a base that has its own entry."""
    documented = ("BaseEnv", "LearnerEnv", "Result")
    bases = [b for b in kind.__mro__[1:] if b.__name__ not in documented]
    ours = [kind, *(base for base in bases if base.__module__.startswith("zenv."))]
    for name, member in {k: v for base in ours[::-1] for k, v in vars(base).items()}.items():
        if name.startswith("_"):
            continue
        if isinstance(member, property | functools.cached_property):
            yield name, member
        elif inspect.isfunction(member) or isinstance(member, classmethod):
            yield name, getattr(kind, name)


def parameters(function):
    return [p for p in inspect.signature(function).parameters.values() if p.name != "self"]


def call(name, function):
    bare = [p.replace(annotation=p.empty) for p in parameters(function)]
    return name + str(inspect.Signature(bare))


def fields(kind):
    """A class's fields. A result has those of its bases too, in its own order."""
    if not issubclass(kind, Result):
        return list(declared_fields(kind))
    bases = [base for base in reversed(kind.__mro__) if issubclass(base, Result)]
    by_name = {field[0]: field for base in bases for field in declared_fields(base)}
    return [by_name[name] for name in kind._field_names() if name in by_name]


def declared_fields(kind):
    """What the class's body declares, each with the string beneath it."""
    body = ast.parse(textwrap.dedent(inspect.getsource(kind))).body[0].body
    for node, after in itertools.pairwise([*body, None]):
        if isinstance(node, ast.AnnAssign) and not node.target.id.startswith("_"):
            meaning = after.value.value if isinstance(after, ast.Expr) else ""
            yield node.target.id, ast.unparse(node.annotation), " ".join(meaning.split())


def prose(thing):
    """A docstring as Markdown. Its `Args` become a list."""
    for paragraph in inspect.cleandoc(thing.__doc__ or "").split("\n\n"):
        heading, _, rest = paragraph.partition(":\n")
        if heading == "Args":
            arguments = re.findall(r"^    (\w+): (.*(?:\n        .*)*)", rest, re.MULTILINE)
            yield "\n".join(f"- `{name}`: {' '.join(text.split())}" for name, text in arguments)
        elif heading in ("Returns", "Raises"):
            yield f"*{heading}:* {' '.join(rest.split())}"
        else:
            yield " ".join(paragraph.split())


def entry(name, thing):
    yield f"### `{name}`"
    is_made_by_users = not inspect.isclass(thing) or "Args:" in (thing.__doc__ or "")
    if is_made_by_users and not name.startswith("zenv.envs.base."):
        yield f"`{call(name.rpartition('.')[2], thing)}`"
    if not (thing.__doc__ or "").startswith(f"{thing.__name__}("):  # Python's own, for a dataclass
        yield from prose(thing)
    if not inspect.isclass(thing):
        return
    if not is_made_by_users and (declared := list(fields(thing))):
        cells = ((f"`{key}`", f"`{kind}`", meaning) for key, kind, meaning in declared)
        rows = [("field", "type", "meaning"), ("---",) * 3, *cells]
        yield "\n".join(
            "| " + " | ".join(c.replace("|", "\\|") for c in row) + " |" for row in rows
        )
    for key, member in members(thing):
        first, *rest = prose(member)
        yield f"**`{call(key, member) if callable(member) else key}`** {first}"
        yield from rest


CONSTANTS = {
    "zenv.engine.PLAYERS": "In a `Field`'s shape, an axis with an entry for each seat.",
    "zenv.engine.MaxTurns": "The type of the option `max_turns`, for a game that may never end.",
    "zenv.engine.Record": "The type of a record, such as `s`. Its fields are attributes.",
}


def page():
    parts = [INTRODUCTION.strip()]
    for title, things in sections().items():
        parts.append(f"## {title}")
        for name, thing in things.items():
            parts += [f"### `{name}`", CONSTANTS[name]] if name in CONSTANTS else entry(name, thing)
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
