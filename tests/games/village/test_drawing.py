import dataclasses
import json

from tests.games.village.positions import Position, advice, dealt
from zenv.games.village.scene import make_scene
from zenv.games.village.sentences import narrate
from zenv.games.village.state import EventKind

NAMES = ["Ann", "Bo"]


def told(game):
    return list(filter(None, (narrate(event, NAMES, None) for event in game.events)))


def test_a_position_renders_as_the_expected_text():
    game = Position("Qr 10r", "2b", "Qr 5r", "7b", "3b", held=["Qr Qb, 4r"], reserve=3)
    assert game.play("draw-a").batch.text(0, NAMES).splitlines() == [
        "Detonate or wait",
        "",
        "  Qr 10r  ##   .     Zombie pile  1",
        "   .   .   .   .     Last shown   none",
        "   .   .   .   .     Attacked     yes",
        "   .   .   .   .     In hand      none",
        "",
        "> Ann   A: 1   B: 1, showing black 7",
        "  [4r] [Qr Qr Qb]* [ ]",
        "",
        "Unseen  A  2  3  4  5  6  7  8  9 10  J  Q  K",
        "red     0  0  0  0  1  0  0  0  0  0  0  0  0",
        "black   0  1  1  0  0  0  0  0  0  0  0  0  0",
        "",
        "r red, b black, ## face down, * bomb",
    ]


def test_a_round_is_narrated_in_the_expected_sentences():
    game = Position("Kr", "Qr 2b", "8r 6r", zombies="Ar 9b", held=["Jr", "8r 8b"], reserve=1)
    assert told(game.play("draw-a", "draw-a", "detonate-8")) == [
        "Ann draws a red 8 from pile A.",
        "Ann puts the red 8 in the Reserve of Bo, making a bomb.",
        "Bo draws a red 2 from pile A.",
        "There is no room for the red 2.",
        "Bo detonates the bomb of rank 8, which hits no reds in the Village.",
        "Bo puts the red 2 in the Reserve.",
        "The zombie pile shows a red A.",
        "Attack! It turns up 1 red and 1 black.",
        "The Village discards 1 black, with 1 place refilled.",
    ]


def test_an_attack_shows_the_blacks_before_they_go():
    game = Position("Kr", "2b", "5r 6r", zombies="Ar 9b").play("draw-a")
    second_place = {event.kind: make_scene(event.state, None).village[1] for event in game.events}
    assert second_place[EventKind.ATTACK].card.short == "2b"
    assert second_place[EventKind.REPLACE].face_down


def test_every_kind_of_event_has_a_sentence_and_a_scene_that_is_json():
    batch = dealt(8, players=2, reserve=6)
    kinds = set()
    for row in batch.rows:
        while row in batch.running():
            action = advice(batch, "heuristic" if row % 2 else "random", batch.rows[row:][:1])[0]
            for event in batch.play_logged(row, action):
                kinds.add(event.kind)
                assert narrate(event, NAMES, None).endswith(".") or event.kind == EventKind.TURN
        scene = dataclasses.asdict(batch.scene(row))
        assert json.loads(json.dumps(scene)) == scene
    assert kinds == set(EventKind)


def test_of_two_equal_reds_the_scene_marks_the_one_that_a_cure_takes():
    game = Position("Kr Qr 4r Qr", a="Qb 5r").play("draw-a")
    marked = game.scene.curable
    left = [place.card for place in game.play("cure-village").scene.village]
    assert (left[marked], sum(str(card) == "red Q" for card in left)) == (None, 1)


def test_the_picture_keeps_its_size_and_follows_the_game():
    game = Position(a="Qr 5r", held=["Qr Qb", ""], reserve=13)
    before, after = game.batch.picture(0), game.play("draw-a").batch.picture(0)
    assert before.shape == after.shape
    assert (before != after).any()
