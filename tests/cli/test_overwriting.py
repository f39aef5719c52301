"""Without --overwrite, an output replaces only an earlier output of its own kind."""

import pytest
from PIL import Image

import zenv
from tests.conftest import ROOT
from zenv.arena.replay import Replay

MATCH = "zombie-dice", "heuristic", "random", "--games", 4
RUN = ROOT / "tests/samples/run-v1"
BENCH = "bench", "zombie-dice", "--only", "single", "--seconds", 0.001, "--repeats", 1


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (("eval", *MATCH, "--outcomes"), "grades.csv"),
        (("tournament", *MATCH, "--csv"), "grades.csv"),
        (("tournament", *MATCH, "--html"), "bot.py"),
        (("sweep", *MATCH, "--vary", "goal=2,3", "--plot"), "photo.png"),
        (("sweep", *MATCH, "--vary", "goal=2,3", "--plot"), "thesis.pdf"),
        ((*BENCH, "--plot"), "logo.svg"),
        (("compare", RUN, "--csv"), "grades.csv"),
        (("compare", RUN, "--html"), "index.html"),
    ],
)
def test_a_command_keeps_a_users_file_and_replaces_its_own(command, name, cli, tmp_path):
    file = tmp_path / name
    file.write_text("name,grade,game\n")
    status, _, errors = cli(*command, file)
    assert (status, file.read_text()) == (2, "name,grade,game\n")
    assert "--overwrite" in errors
    assert cli(*command, file, "--overwrite")[0] == 0
    assert b"grade" not in file.read_bytes()
    assert cli(*command, file)[0] == 0


def test_one_kind_of_output_does_not_replace_another(tmp_path):
    match = zenv.evaluate("zombie-dice", "random", 4, outcomes=True)
    replay = Replay.read(ROOT / "tests/samples/replay-v1.json")
    writers = [
        match.to_csv,
        match.outcomes.to_csv,
        match.to_html,
        match.plot,
        replay.save,
        lambda path: replay.save_gif(path, 0, 1),
    ]
    for number, write in enumerate(writers):
        file = tmp_path / f"{number}.png"
        write(file)
        write(file)
        for other in writers[:number] + writers[number + 1 :]:
            with pytest.raises(zenv.ZenvError, match="already exists"):
                other(file)


@pytest.mark.parametrize("last", [3, 5])
def test_a_gif_has_every_frame_even_if_that_is_one(last, tmp_path):
    Replay.read(ROOT / "tests/samples/replay-v1.json").save_gif(tmp_path / "a.gif", 3, last)
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == last - 2
