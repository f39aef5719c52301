"""Starting a bot from `--bots`: in a private copy, with a clean environment, and confined."""

import os
import site
import sys
from dataclasses import replace
from pathlib import Path

from zenv.contests import sandbox
from zenv.contests.folders import PROGRAM, Submission
from zenv.contests.messages import GameSource, Load
from zenv.contests.python_bot import ONE_THREAD, PythonProcess
from zenv.engine.setup import Setup
from zenv.players.external.agent import POSITIONS_AT_ONCE
from zenv.players.external.launcher import MISSING_FILE, Launcher, relocated
from zenv.players.external.limits import Limits
from zenv.players.external.process import BotProcess, Place
from zenv.players.external.program import Program, ProgramProcess
from zenv.support.locations import cache_root, shipped

_DENIAL = (
    "PermissionError",
    "Permission denied",
    "Operation not permitted",
    "EACCES",
    "name resolution",
    "EAI_AGAIN",
)


class SubmittedBot(Launcher):
    def __init__(self, name: str, submission: Submission, is_confined: bool) -> None:
        self._name = name
        self._submission = submission
        self._is_confined = is_confined
        self._is_program = submission.is_program
        self._folder = submission.folder
        self.games_at_once = Program.games_at_once if self._is_program else POSITIONS_AT_ONCE

    def _files(self) -> list[Path]:
        return self._submission.files()

    def launch(self, setup: Setup, limits: Limits, forgets: bool) -> BotProcess:
        root = self._copy()
        copy = replace(self._submission, path=relocated(self._submission.path, root))
        home = root / "home"
        home.mkdir()
        game = GameSource.of(setup)
        wrapper = []
        if self._is_confined:
            wrapper = sandbox.wrapper(setup.game, game, root, writable=[copy.path.parent, home])
        environment = _clean_environment(home, _link_zenv(root))
        place = Place(relocated(self._folder, root), root, environment, wrapper)
        if self._is_program:
            return ProgramProcess([str(copy.path / PROGRAM)], limits, place)
        load = Load(
            name=self._name,
            source=copy,
            search_path=[str(copy.path.parent)],  # for the shared helpers
            game=game,
            forgets=forgets,
        )
        return PythonProcess(load, limits, place)

    def explain(self, complaint: str) -> str:
        if self._is_confined and any(words in complaint for words in _DENIAL):
            return (
                f"{complaint}. In this contest a bot may use only the files in its own folder and "
                "the installed libraries. It cannot use the network or reach other programs"
            )
        if any(words in complaint for words in MISSING_FILE):
            return (
                f"{complaint}. A bot has only its own file or folder, the shared files that start "
                "with _, and the installed libraries"
            )
        return complaint


def _link_zenv(root: Path) -> Path:
    """A folder from which to import this very zenv, and nothing else that lies beside it."""
    folder = root / "python"
    folder.mkdir()
    for target in (Path(__file__).parents[1], shipped("agents"), shipped("configs")):
        (folder / target.name).symlink_to(target)
    return folder


def _clean_environment(home: Path, zenv_folder: Path) -> dict[str, str]:
    """All of a bot's environment variables. Ours may hold tokens."""
    found_anyway = site.getsitepackages()
    libraries = [each for each in sandbox.library_folders() if each not in found_anyway]
    programs = [str(Path(sys.executable).parent), "/usr/local/bin", "/usr/bin", "/bin"]
    environment = {
        **ONE_THREAD,
        "HOME": str(home),
        "TMPDIR": str(home),
        "USER": "bot",
        "LANG": "C.UTF-8",
        "PATH": os.pathsep.join(programs),
        "PYTHONPATH": os.pathsep.join([str(zenv_folder), *libraries]),
        "PYTHONNOUSERSITE": "1",
        "ZENV_CACHE_DIR": str(cache_root().absolute()),
    }
    if "LD_LIBRARY_PATH" in os.environ:  # without which some builds of Python do not start
        environment["LD_LIBRARY_PATH"] = os.environ["LD_LIBRARY_PATH"]
    return environment
