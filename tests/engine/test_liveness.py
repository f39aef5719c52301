"""The analysis that finds which fields can matter. It compiles nothing."""

import numba
import numpy as np
import pytest

import zenv
from zenv import engine
from zenv.engine import compiled
from zenv.engine.exact.liveness import READ_BY_ENGINE, live_fields
from zenv.engine.state import state_dtype

DTYPE = state_dtype([("a", "i4"), ("b", "i4"), ("row", "i4", 4), ("other", "i4", 4)], 2, 2)


@compiled
def is_set(record, fallback=0):
    return record.a > fallback


@numba.njit
def copy_into(array, value):
    array[0] = value


def plain(record):
    return record.a


def live_in(body):
    """The game's own live fields in a function with this body, and like a notebook's no file."""
    scope = globals() | vars(engine) | {"np": np}
    exec("def rule(s):\n    " + body.replace("\n", "\n    "), scope)
    return set(live_fields((scope["rule"],), DTYPE) - READ_BY_ENGINE)


@pytest.mark.parametrize(
    ("body", "live"),
    [
        ("s.a = 3 * s.a + randint(s, 3)", ""),
        ("s.a += 1\ns.b = max(s.a, s.b)\nemit(s, 0, s.b)", ""),
        ("s.row[s.a] = s.b\ns.a += 1", ""),
        ("if s.a < len(s.row):\n    s.row[s.a] = s.b", "a"),
        ("shuffle(s, s.row)\ncount_turn(s)", ""),
        ("s.a = s.b\nif s.a:\n    win(s, 0)", "a b"),
        ("if s.a:\n    win(s, 0)\ns.a = s.b\ns.b = s.row[0]", "a b row"),
        ("s.actor = s['b']", "b"),
        ("win(s, s.a)", "a"),
        ("s.b = randint(s, s.a)", "a"),
        ("return is_set(fallback=s.b, record=s)", "a b"),
        ("test = is_set\nreturn test(s)", "a"),
        ("copy_into(s.row, s.a)", ""),
        ("copy_into(s.row, s.a)\nreturn s.row.sum()", "a row"),
        ("alias = s.row\nalias += s.a\nreturn s.row[0]", "a row"),
        ("part = s.row[s.a :]\npart += 1\nreturn s.row[3]", "a row"),
        ("part = s.row[1:]\npart[0] = s.a\nreturn s.row[1]", "a row"),
        ("s.row.fill(s.a)\nreturn s.row[1]", "a row"),
        ("local = np.zeros(2)\nlocal[0] = s.a\nreturn local[0]", "a"),
        ("either = s.row if s.b else np.zeros(4)\neither[0] = s.a", "a b"),
        ("return len(s.row[: s.a])", "a row"),
        ("return sum([s.row[i] for i in range(2)])", "row"),
        ("trial = clone(s)\ntrial.b = s.a\nreturn trial.b", "a b"),
        ("trial = clone(s)\ncount_turn(trial)", "turns"),
        ("if s.turns >= 6:\n    win(s, 0)", "turns"),
        ("s.turns = 0", "turns"),
        ("s.max_turns = 5", "turns"),
        ("s.actor = bot_randint(s, 2)", "bot_stream"),
    ],
)
def test_a_field_is_live_if_it_can_reach_anything_but_a_dead_field(body, live):
    assert live_in(body) == set(live.split())


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("return plain(s)", "the record goes elsewhere"),
        ("return (s, s)[0].a", "the record goes elsewhere"),
        ("return is_set(*(s,))", "the record goes elsewhere"),
        ("s.a = np.random.randint(2)", "without randint"),
        ("s.a = randint(clone(s), 2)", "rolls on a clone"),
    ],
)
def test_code_that_cannot_be_followed_is_refused_with_its_line(body, complaint):
    with pytest.raises(zenv.NoSolverError, match=f"line 2: .*{complaint}"):
        live_in(body)
