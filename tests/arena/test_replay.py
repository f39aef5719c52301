import json
from pathlib import Path

import pytest

import zenv
from tests.suite import every_game
from zenv import ZenvError
from zenv.arena.replay import Replay, outcome, seat_names
from zenv.engine.setup import Setup

SAMPLE = Path(__file__).parents[1] / "samples" / "replay-v1.json"


def changed(**changes):
    return json.dumps(json.loads(SAMPLE.read_text()) | changes)


def recorded(folder):
    return [Replay.read(path) for path in sorted(folder.glob("*.json"))]


def test_a_replay_of_version_1_reads_and_is_written_back_unchanged():
    replay = Replay.read(SAMPLE)
    assert replay.seed == 2**64 + 1
    assert outcome(replay.position(), 0)["ending"] == "goal"
    assert replay.to_json() == SAMPLE.read_text()


def test_a_replay_saved_by_another_editor_reads_alike(tmp_path):
    text = changed(seed=str(2**64 + 1)).replace('"roll"', '"Roll"').replace('"game"', '"GAME"')
    (tmp_path / "r.json").write_text(text + "\r\n", "utf-16")
    assert Replay.read(tmp_path / "r.json").to_json() == SAMPLE.read_text()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SAMPLE.read_text()[:90], "not valid JSON"),
        ("[1, 2]", "not a zenv replay"),
        ('{"version": 7, "name": "a package"}', "not a zenv replay"),
        (changed(version=3, novelty=1), "upgrade zenv"),
        (changed(game="chess"), "unknown game 'chess'"),
        (changed(options={"players": 9}), "players: 9 is not"),
        (changed(players=["one"]), "expected 2 names"),
        (changed(players=["\x1b[2J", "b"]), "printable"),
        (changed(seed=-1), "seed"),
        (changed(slot=2**64), "slot"),
        (changed(actions=["fly"]), "unknown action 'fly'"),
        (changed(actions=[2]), "from 0 to 1"),
        (changed(actions=[None]), "actions"),
        (changed(actions=["stop"]), "ending is 'goal', but the moves give 'running'"),
        (changed(actions=["stop"] * 500), "the game is over before move"),
        (
            changed(game="village", options={}, players=["a"], actions=["done"]),
            r"move 1 \(done\) is illegal",
        ),
    ],
    ids=lambda value: value[-25:],
)
def test_a_damaged_or_foreign_file_is_refused_with_the_cause(text, cause):
    with pytest.raises(ZenvError, match=f"^the file.*{cause}"):
        Replay.parse(text, "the file")


def test_a_deck_travels_inside_a_replay_and_is_never_read_from_a_path(tmp_path):
    deck = tmp_path / "deck.yaml"
    deck.write_text("cards: [{name: Gift, steps: [gain 3]}]")
    text = Replay(Setup("undead-dice", {"red_deck": deck}), 1, 0, ["a", "b"]).to_json()
    for key in ("red_deck", "Red Deck"):
        with pytest.raises(ZenvError, match="no file is read here; give house, none"):
            Replay.parse(json.dumps(json.loads(text) | {"options": {key: str(deck)}}), "r")
    deck.unlink()
    assert Replay.parse(text, "r").setup.options.red_cards[0].name == "Gift"


def test_names_that_occur_twice_are_told_apart():
    assert seat_names(["me", "bot", "bot"]) == ("me", "bot #2", "bot #3")


@every_game
def test_recorded_games_are_the_games_that_were_counted(game, tmp_path):
    def restless(view):
        return view.legal_actions[int(view.rng.random() * len(view.legal_actions))]

    bot = Setup(game).game.default_opponent
    match = {"game": game, "agents": [bot, restless], "games": 6, "seed": 3, "players": 2}
    result = zenv.evaluate(**match, record=tmp_path, batch_size=4)
    assert result == zenv.evaluate(**match)

    replays = recorded(tmp_path)
    assert sorted({replay.slot for replay in replays}) == list(range(6))
    for agent in result.agents:
        theirs = [r for r in replays if any(name.startswith(agent.name) for name in r.names)]
        winners = [[r.names[s] for s in outcome(r.position(), 0)["winners"]] for r in theirs]
        assert agent.wins == sum(any(n.startswith(agent.name) for n in won) for won in winners)
        assert agent.mean_decisions == sum(len(r.actions) for r in theirs) / 6


def test_recording_overwrites_nothing(cli, tmp_path):
    command = "eval", "zombie-dice", "random", "--games", 2, "--record", tmp_path
    assert cli(*command)[0] == 0
    before = recorded(tmp_path)
    status, _, error = cli(*command, "--seed", 1)
    assert (status, len(before)) == (2, 2)
    assert "already holds replays" in error
    assert recorded(tmp_path) == before
