"""The docs' generated tables. `make docs` rewrites them, and a test checks that they are current.

A table stands between `<!-- table: KIND ARGUMENT -->` and `<!-- end -->`.
"""

import pkgutil
import re
from pathlib import Path

from zenv.engine._numba.build import all_bots
from zenv.engine.game import find_game
from zenv.engine.layout import PLAYERS, Layout
from zenv.engine.setup import Setup
from zenv.support.checking import Checked

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]


def options(game):
    yield "option", "default", "range", "meaning"
    for option in find_game(game).options.describe():
        yield f"`{option['name']}`", _as_yaml(option["default"]), option["range"], option["meaning"]


def actions(game):
    """Runs of names that differ only after their last hyphen share a row."""
    yield "number", "name"
    found = find_game(game)
    runs = []
    for number, name in enumerate(found.action_names(found.player_counts[-1])):
        stem = name.rpartition("-")[0]
        if stem and runs and runs[-1][0] == stem:
            runs[-1][1].append((number, name))
        else:
            runs.append((stem, [(number, name)]))
    for _, run in runs:
        numbers = f"{run[0][0]} to {run[-1][0]}" if len(run) > 1 else run[0][0]
        yield numbers, ", ".join(f"`{name}`" for _, name in run)


def bots(game):
    yield "bot", "plays"
    yield from ((f"`{bot.name}`", bot.summary) for bot in all_bots(find_game(game)))


def view(game):
    return _fields(Setup(game).encoder("dict").layout)


def features(game):
    return _fields(Setup(game).encoder("features").layout)


def raw(game):
    """Its own fields, after a row that names those which it shares with `features`."""
    found = find_game(game)
    shared = [field for field in found.raw if field in found.features]
    headings, *rows = _fields(Layout([each for each in found.raw if each not in shared], 1))
    yield headings
    yield ", ".join(f"`{field.name}`" for field in shared), "", "", "as in `features`"
    yield from rows


def _fields(layout):
    yield "field", "shape", "range", "meaning"
    for field in layout.fields:
        shape = " × ".join("players" if n == PLAYERS else str(n) for n in field.shape) or "1"
        labels = f" ({', '.join(field.labels)})" if field.labels else ""
        limits = f"{field.low:g} to {field.high:g}" + ", clipped" * field.saturates
        yield f"`{field.name}`", shape, limits, field.meaning + labels


def columns(source):
    """From `module:NAME`, a dict of what a field's labels mean."""
    yield "column", "meaning"
    yield from ((f"`{name}`", meaning) for name, meaning in pkgutil.resolve_name(source).items())


def config():
    from zenv.training.config import Config, Schedule

    def keys(model, prefix):
        for name, field in model.model_fields.items():
            default = field.default
            if isinstance(default, Checked) and not isinstance(default, Schedule):
                yield from keys(type(default), f"{prefix}{name}.")
            else:
                shown = "required" if field.is_required() else _as_yaml(default)
                yield f"`{prefix}{name}`", shown, " ".join(field.description.split())

    yield "key", "default", "meaning"
    yield from keys(Config, "")


def metrics():
    from zenv.training.metrics import EXACT_METRICS, METRICS, SCORE_METRICS

    yield "metric", "meaning"
    yield from (
        (f"`{name}`", meaning)
        for name, meaning in (METRICS | SCORE_METRICS | EXACT_METRICS).items()
    )


def _as_yaml(value):
    if isinstance(value, dict):
        return ", ".join(f"`{key}`" for key in value) or "`{}`"
    if isinstance(value, Checked):
        value = "{" + ", ".join(f"{key}: {item:g}" for key, item in value) + "}"
    return f"`{list(value) if isinstance(value, tuple) else str(value).lower()}`"


KINDS = {
    kind.__name__: kind
    for kind in (options, actions, bots, view, features, raw, columns, config, metrics)
}


def regenerated(text):
    def table(found):
        kind, *arguments = found[1].split()
        headings, *rows = KINDS[kind](*arguments)
        lines = [headings, ["---"] * len(headings), *rows]
        body = "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
        return f"<!-- table: {found[1]} -->\n{body}\n<!-- end -->"

    return re.sub(r"<!-- table: (.+?) -->.*?<!-- end -->", table, text, flags=re.DOTALL)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(regenerated(page.read_text("utf-8")), "utf-8")
