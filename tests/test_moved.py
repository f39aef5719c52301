"""Every module and top-level name of the first release, from the path that it had then."""

import ast
import importlib

import pytest

from tests.conftest import ROOT
from zenv import moved

LINES = (ROOT / "tests/samples/names-v1.txt").read_text().splitlines()
RELEASED = {module: names.split() for module, names in (line.split(":") for line in LINES)}

RETIRED = {
    "zenv.cli.groups": "parse_groups",
    "zenv.envs.seating": "checked_actions require_started set_table",
    "zenv.games.undead_dice.odds": "Prospect prospect prospects_now",
    "zenv.games.undead_dice.solver.kernels": "land",
    "zenv.games.undead_dice.tables": "UNIT WINDOW",
    "zenv.games.village.features": "describe_ranks describe_seat",
    "zenv.games.village.odds": "Arrivals arrivals with_another",
    "zenv.web.lobby": "has_table",
}
"""Internals that were deleted, and have no successor that could stand in for them."""

NAMED_BY_PICKLES = ["zenv.analysis.review.replay_report", "zenv.envs.time_limit"]
"""Modules of the second release whose classes users may have pickled."""


@pytest.mark.parametrize("module", RELEASED)
def test_every_released_name_imports_from_its_released_path(module):
    found = importlib.import_module(module)
    missing = {name for name in RELEASED[module] if not hasattr(found, name)}
    assert missing == set(RETIRED.get(module, "").split())


def test_the_table_lists_only_what_was_released():
    assert {f"zenv.{old}" for old in moved.MODULES} <= {*RELEASED, *NAMED_BY_PICKLES}
    for old, names in moved.NAMES.items():
        assert set(names) <= set(RELEASED[f"zenv.{old}"])


def test_old_paths_work_in_every_form_in_a_new_process(python):
    script = """
import zenv
assert zenv.arena.results.Result is zenv.Evaluation.__base__
assert zenv.arena.reviewing.report.Review is zenv.Review
from zenv import files
from zenv.arena import solving
from zenv.checking import *
import zenv.engine.table as table
print(files.decode(b"a", ""), solving.solve is zenv.solve, whole("n", "1e3", 0, 1000))
print(table.Table.__name__, hasattr(table, "Chair"), hasattr(zenv.arena, "chairs"))
"""
    assert python("-c", script).split() == ["a", "True", "1000", "Episodes", "False", "False"]


def test_zenv_itself_uses_no_old_path():
    for file in (ROOT / "zenv").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module in moved._HOOKED | {"zenv"}:
                module = importlib.import_module(node.module)
                for name in (alias.name for alias in node.names):
                    found = getattr(module, name)
                    is_gone = getattr(found, "__path__", None) == []
                    assert name in vars(module), f"{file}: {node.module}.{name}"
                    assert not is_gone, f"{file}: {node.module}.{name}"
