"""Each check fails on a game that is broken for it. Most run in plain Python, to save compiling."""

import json
import re
from pathlib import Path

import pytest

import zenv
from tests.suite import agreement
from zenv.conformance import faults, interfaces, observations, rules, sample, spaces, suite
from zenv.engine._numba.jit import interpreted
from zenv.engine.setup import Setup
from zenv.players.sources import SourceFile

SOUND = Path(__file__).with_name("guess.py").read_text()

ROLL = "    s.card = randint(s, 3)\n    s.actor"
WIN = "        win(s, s.actor)"
SHOW = "view.turn = s.turns"
TICK = "def tick(calls=[0]):\n    calls[0] += 1\n    return calls[0] % 7\n\n\nEvents ="
WITH_TICK = {"Events =": TICK}  # something that no seed or copy repeats
UNREPEATABLE = {**WITH_TICK, SHOW: "view.turn = tick()"}


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(sample, "MAX_DECISIONS", 50)
    monkeypatch.setattr(faults, "MAX_LINES", 1000)
    monkeypatch.setattr(sample.short_random_play, "__defaults__", (300, 40))


@pytest.fixture
def broken(tmp_path, monkeypatch):
    """The game with some of its text replaced, in the file guess.py of the current folder."""
    monkeypatch.chdir(tmp_path)

    def load(changes):
        text = SOUND
        for old, new in changes.items():
            assert text.count(old) == 1, old
            text = text.replace(old, new)
        Path("guess.py").write_text(text)
        return SourceFile(Path("guess.py")).module.GAME

    return load


def line_of(fault):
    """The line of the game that a fault points at; for a decorator, its function's first."""
    number = int(re.search(r"guess\.py, line (\d+): ", fault)[1])
    lines = Path("guess.py").read_text().splitlines()
    return lines[number if lines[number - 1].startswith("@") else number - 1]


def report_on(game, **options):
    with pytest.raises(zenv.ZenvError) as caught:
        zenv.check_game(game, **options)
    return str(caught.value).splitlines()


@pytest.mark.parametrize(
    ("changes", "message", "line"),
    [
        ({"== s.card": "== s.crad"}, "unknown field 'crad'. Did you mean 'card'?", "crad"),
        ({SHOW: "view.trun = s.turns"}, "unknown field 'trun'. Did you mean 'turn'?", "trun"),
        ({'"i1", 3)': '"i1", 2)'}, "index 2 is out of bounds", "s.guesses["),
        ({"[s.actor] += 1": "[s.actor] += 100"}, "a wider type", "+= 100"),
        ({ROLL: "    s.card = np.random.randint(3)\n    s.actor"}, "no seed repeats", "np.random"),
        (
            {
                "import numpy": "from random import randrange\nimport numpy",
                WIN: " " * 8 + "randrange(1)",
            },
            "no seed repeats",
            "randrange(1)",
        ),
        ({"mask[2] = True": "mask[2] = s.turns < 2"}, "no legal action", "def legal"),
        (
            {WIN: "        pass", "    count_turn(s)\n": ""} | {"+= 1": "= 1"},
            "never ends",
            "def apply",
        ),
        ({WIN: "        while s.card >= 0: s.card = 0"}, "one call is still running", "while"),
        ({"seat_after(s, s.actor, 1)": "s.actor + 1"}, "s.actor is not one of", "def apply"),
        ({"win(s, s.actor)": "win(s, s.actor, 1)"}, "not a place in Game.endings", "def apply"),
        ({"observe(s, seat, view)": "observe(s, view)"}, "must take (s, seat, view)", "observe"),
        ({SHOW: "view.turn = s.card", "    resample=resample,\n": ""}, "turn leaks", "view.turn"),
        ({"high=9": "high=1"}, "turn reaches", "view.turn"),
    ],
)
def test_an_ordinary_mistake_is_reported_briefly_with_its_line(broken, changes, message, line):
    report = report_on(broken(changes))
    assert len(report) <= 4
    assert line in line_of(next(fault for fault in report if message in fault))


ALONE = {
    "Between(2, 3)] = 2": "Between(1, 3)] = 1",
    "    win,\n": "    win,\n    draw,\n    finish,\n",
}


@pytest.mark.parametrize("cooperative", [False, True])
def test_a_game_for_one_may_be_won_drawn_and_lost(broken, cooperative):
    endings = "        finish(s, 0, action == 0) if action < 2 else draw(s)"
    changes = {WIN: endings, "hidden=": f"cooperative={cooperative}, hidden="}
    zenv.check_game(broken(ALONE | changes | {"high=5": "high=9"}), quick=True)


@pytest.mark.parametrize(("call", "is_warned"), [("finish(s, 1, False)", True), ("draw(s)", False)])
def test_a_teams_push_that_is_no_draw_gets_a_warning(broken, recwarn, call, is_warned):
    changes = {WIN: f"        {call}", "hidden=": "endings=['tie-break', 'push'], hidden="}
    with interpreted():
        rules.check_draws(sample.random_play(Setup(broken(ALONE | changes))))
    assert ["'push'" in str(each.message) for each in recwarn] == [True] * is_warned


BROKEN_FOR = [
    (
        rules.check_actions,
        {"action == s.card": "action == s.card or s.turns > 5", WIN: "        s.ending = 2"},
        "must forfeit",
    ),
    (rules.check_bots, {"return 0": "return 3"}, "first chooses an illegal action"),
    (rules.check_bots, {"return 0": "return randint(s, 3)"}, "first changes the game"),
    (rules.check_payoffs, {WIN: "        s.won[s.actor] = 1"}, "has won a running game"),
    (rules.check_payoffs, {"hidden=": "cooperative=True, hidden="}, "only part of a team wins"),
    (rules.check_payoffs, {"win(s, s.actor)": "win(s, 2)"}, "a seat wins that 2 players do not"),
    (rules.check_payoffs, {WIN: f"{WIN}; s.ending = -1"}, "drawn or cut off has a winner"),
    (rules.check_limits, {"hidden=": "limits=lambda *_: {'card': (0, 1)}, hidden="}, "Game.limits"),
    (
        rules.check_repeatable,
        {**WITH_TICK, "+= 1\n    if": "= tick()\n    if"},
        "two different results",
    ),
    (rules.check_repeatable, UNREPEATABLE, "two different observations"),
    (rules.check_endings, {WIN: "        pass"}, "never ends but at max_turns"),
    (
        rules.check_stalling,
        {"    s.guesses[s": "    if action == 1: return\n    s.guesses[s"},
        "prefer two",
    ),
    (rules.check_events, {'return "A guess."': "return None"}, "GUESS is not told as text"),
    (
        rules.check_transitions,
        {
            '    hidden=["card"],\n': "",
            "    randint,\n": "    merge_point,\n    randint,\n",
            "    s.guesses[s.actor] += 1\n": "    extra = randint(s, 2)\n    merge_point(s)\n"
            "    s.guesses[s.actor] += extra\n",
        },
        "other outcomes than zenv.transitions lists",
    ),
    (spaces.check_bounds, {SHOW: "view.turn = -1"}, "turn reaches -1"),
    (spaces.check_bounds, {SHOW: "s.turns = 0"}, "observing changes the game"),
    (
        spaces.check_spaces,
        {
            "@dataclass": "@compiled\ndef nan(s, seat, out):\n    out.x = np.nan\n@dataclass",
            "hidden=": "features=[Field('x', '')], featurize=nan, hidden=",
        },
        "outside the space",
    ),
    (spaces.check_pictures, {"(2, 2, 3)": "(1 + scene.turn, 2, 3)"}, "differ in size"),
    (spaces.check_pictures, {"scene.turn, np": "0, np"}, "does not change"),
    (
        observations.check_hidden_fields,
        {"return 0": "return s.card"},
        "first reads the hidden field card",
    ),
    (
        observations.check_hidden_fields,
        {"mask[2] = True": "mask[s.card] = True"},
        "legal actions leak",
    ),
    (observations.check_hidden_fields, {"int(s.turns)": "int(s.card)"}, "the scene leaks"),
    (observations.check_resample, {"    resample=resample,\n": ""}, "card needs a resample"),
    (
        observations.check_resample,
        {SHOW: "view.turn = int(s.dice_stream) % 9"},
        "leaks the future dice",
    ),
    (
        observations.check_resample,
        {"resample(s):\n    s.card = ": "resample(s):\n    s.card ^= "},
        "sort them",
    ),
    (agreement.check_vector_envs, UNREPEATABLE, "single and vector environments disagree"),
    (agreement.check_aec_env, UNREPEATABLE, "single and AEC environments disagree"),
    (agreement.check_self_play_env, UNREPEATABLE, "self-play and AEC environments disagree"),
    (agreement.check_copies, UNREPEATABLE, "a copy of an environment plays differently"),
    (interfaces.check_with_gymnasium, UNREPEATABLE, "AssertionError"),
    (interfaces.check_with_pettingzoo, UNREPEATABLE, "AssertionError"),
    (interfaces.check_render_modes, {"scene.turn, np.uint8": "scene.turn, 'no'"}, "TypeError"),
]


@pytest.mark.parametrize(("check", "changes", "message"), BROKEN_FOR)
def test_a_check_fails_on_a_game_that_is_broken_for_it(broken, check, changes, message):
    assert message in "\n".join(suite.run_in_plain_python(Setup(broken(changes)), [check]))


@pytest.mark.slow
def test_every_check_has_a_broken_game_and_passes_the_sound_one(broken):
    checks = suite.CHECKS + suite.INTERFACE_CHECKS + agreement.AGREEMENT_CHECKS
    assert {check for check, *_ in BROKEN_FOR} == set(checks) - {rules.check_draws}
    assert suite.run_in_plain_python(Setup(broken({})), checks) == []


def test_a_field_may_saturate_on_purpose(broken):
    game = broken({"high=9": "high=1, saturates=True"})
    assert suite.run_in_plain_python(Setup(game)) == []


@pytest.mark.parametrize(("shown", "count"), [("seat", 0), ("1 - seat", 1)])
def test_a_field_may_be_hidden_from_some_seats_only(broken, shown, count):
    changes = {
        '"i1", 3)': '"i1", 3), ("hands", "i1", (2, 4))',
        "start(s):\n": "start(s):\n    s.hands[:] = range(4)\n",
        '["card"]': 'lambda s, seat: {"hands": 1 - seat}',
        SHOW: f"view.turn = s.hands[{shown}, 0]",
    }
    found = suite.run_in_plain_python(Setup(broken(changes)), [observations.check_hidden_fields])
    assert ["turn leaks the hidden field hands" in fault for fault in found] == [True] * count


def test_a_misspelt_hidden_field_is_refused_at_once(broken):
    with pytest.raises(zenv.ZenvError, match="Did you mean 'card'"):
        broken({'["card"]': '["cards"]'})


def test_several_faults_are_reported_together(broken):
    changes = {"high=9": "high=1", "return 0": "return 3", '"i1", 3)': '"i1", 2)'}
    report = report_on(broken(changes))
    assert report[0] == "guess has 3 faults:"
    assert report[3].endswith("size 2 (with 3 players)")
    assert report_on(broken(changes), players=2)[0] == "guess has 2 faults:"


@pytest.mark.parametrize(
    ("new_start", "message", "line"),
    [
        ("s.crad = 1", "unknown field 'crad'. Did you mean 'card'?", "crad"),
        ("s.card = s.trns", "unknown field 'trns'. Did you mean 'turns'?", "trns"),
        ("s['crad'] = 1", "crad", "crad"),
        ("s.card = s['trns']", "Did you mean 'turns'?", "trns"),
        ("s.card = tick()", "cannot call tick: decorate it with @compiled", "= tick()"),
        ("s.card = {1: open}", "Numba cannot compile this", "open"),
    ],
)
def test_compiling_a_mistake_gives_one_line(broken, new_start, message, line):
    game = broken({**WITH_TICK, "start(s):\n": f"start(s):\n    {new_start}\n"})
    with pytest.raises(zenv.ZenvError, match=re.escape(message)) as caught:
        zenv.Simulator(game)
    assert "\n" not in str(caught.value)
    assert line in line_of(str(caught.value))


def test_a_rule_that_is_not_compiled_is_refused_with_its_line(broken):
    with pytest.raises(zenv.ZenvError, match="decorate legal with @compiled") as caught:
        broken({"@compiled\ndef legal": "def legal"})
    assert "def legal" in line_of(str(caught.value))


@pytest.mark.slow
def test_the_command_passes_pig(cli, monkeypatch):
    import examples.pig  # noqa: F401

    monkeypatch.setattr(sample, "MAX_DECISIONS", 20_000)
    status, out, _ = cli("check", "pig", "-o", "goal=10")
    assert (status, out) == (0, "pig passes every check (players: 2, 4)\n")


def test_the_command_reports_a_missing_decorator_with_status_1(broken, cli, monkeypatch):
    game = broken(
        {"Events =": "def deal(s):\n    pass\nEvents =", "start(s):\n": "start(s):\n    deal(s)\n"}
    )
    monkeypatch.setitem(zenv.catalogue._entries, "guess", zenv.catalogue._Entry("Guess-v0", game))
    status, out, _ = cli("check", "guess", "--json")
    [fault] = json.loads(out)["faults"]
    assert (status, line_of(fault)) == (1, "    deal(s)")
    assert "cannot call deal" in fault
