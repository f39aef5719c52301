"""For the log: whose boards a card changed, and how."""

from collections.abc import Callable, Mapping, Sequence

from zenv.engine.phrases import listed
from zenv.games.undead_dice.scene import Board, Scene
from zenv.games.undead_dice.sentences import dice_in_words
from zenv.games.undead_dice.state import EventKind


def _dice_purged(before: Scene, after: Scene, names: Sequence[str]) -> str:
    sentences = []
    for name, old, new in zip(names, before.boards, after.boards, strict=True):
        lost = [
            f"the {space.colour} {space.value} on space {number}"
            for number, space in enumerate(old.spaces)
            if space.filled and not new.spaces[number].filled
        ]
        if lost:
            emptied = ", and needs a new starting pair" if new.cogwheel is None else ""
            sentences.append(f"{name} loses {listed(lost)}{emptied}.")
    return " ".join(sentences)


def _boards_swapped(before: Scene, after: Scene, names: Sequence[str]) -> str:
    assert after.turn is not None
    roller = after.turn
    neighbour = (roller + 1) % len(names)
    return _boards_taken({roller: neighbour, neighbour: roller}, before, after, names)


def _boards_rotated(before: Scene, after: Scene, names: Sequence[str]) -> str:
    givers = {seat: (seat + 1) % len(names) for seat in range(len(names))}
    return _boards_taken(givers, before, after, names)


def _boards_taken(
    givers: Mapping[int, int], before: Scene, after: Scene, names: Sequence[str]
) -> str:
    """Whose board each seat gets. `givers` maps a seat to the one that had its new board."""
    if before.boards == after.boards:
        return ""
    return " ".join(
        f"{names[seat]} gets the board of {names[giver]}, {_contents(after.boards[seat])}."
        for seat, giver in givers.items()
    )


def _contents(board: Board) -> str:
    dice = sum(space.filled for space in board.spaces)
    return f"with {dice_in_words(dice)}" if dice else "which is empty"


DETAILS: dict[int, Callable[[Scene, Scene, Sequence[str]], str]] = {
    EventKind.PURGE: _dice_purged,
    EventKind.SWAP: _boards_swapped,
    EventKind.ROTATE: _boards_rotated,
}
