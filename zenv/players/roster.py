"""The trained policies that ship with zenv."""

from pathlib import Path

from zenv.errors import ZenvError
from zenv.players.stored import POLICY_FILE
from zenv.support.locations import shipped


def roster(game: str) -> dict[str, Path]:
    """Each name's folder. It holds one policy, or a folder `players-N` for each number."""
    folders = sorted((shipped("agents") / game).glob("*"))
    return {folder.name: folder for folder in folders if any(folder.rglob(POLICY_FILE))}


def for_players(folder: Path, players: int) -> Path:
    """The folder of the policy that a name of the roster stands for at this number of players."""
    if (folder / POLICY_FILE).exists():
        return folder
    if not (folder / f"players-{players}").exists():
        raise ZenvError(f"{folder.name} has no policy for players={players}")
    return folder / f"players-{players}"


def for_any_table(game: str) -> list[str]:
    """The names that have a policy for each number of players."""
    return [name for name, folder in roster(game).items() if not (folder / POLICY_FILE).exists()]
