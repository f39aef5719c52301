import pytest

import zenv
from zenv.engine.game import find_game
from zenv.engine.setup import Setup

DECKS = [(game, option) for game in zenv.game_names() for option in find_game(game).house_files]


@pytest.mark.parametrize(("game", "option"), DECKS)
def test_a_written_deck_plays_as_the_house_deck(cli, tmp_path, game, option):
    file = tmp_path / "new folder" / "mine.yaml"
    status, said, _ = cli("deck", game, option, "--out", file)
    assert (status, f"--option {option}='{file}'" in said.replace('"', "'")) == (0, True)
    assert Setup(game, {option: file}).blank.tobytes() == Setup(game).blank.tobytes()
    assert cli("deck", game, option.upper()) == (0, file.read_text(), "")


def test_nothing_is_overwritten(cli, tmp_path):
    (file := tmp_path / "mine.yaml").write_text("my work")
    status, _, error = cli("deck", *DECKS[0], "--out", file)
    assert (status, "already exists" in error, file.read_text()) == (2, True, "my work")


@pytest.mark.parametrize(
    ("game", "cause"), [("zombie-dice", "no option that takes a deck"), (DECKS[0][0], DECKS[0][1])]
)
def test_a_wrong_option_is_explained(cli, game, cause):
    status, said, error = cli("deck", game, "players")
    assert (status, said, cause in error) == (2, "", True)
