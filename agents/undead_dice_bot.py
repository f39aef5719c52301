"""A Dice of the Undead bot to copy and improve.

Try it:  zenv eval undead-dice agents/undead_dice_bot.py:act greedy
"""

from zenv import View

RING = "rrryyyybbbbr"  # the colour of die that each space takes


def act(view: View) -> str:
    """Return the name of a legal action. `print(view)` shows all that a bot may know."""
    legal = [view.action_names[action] for action in view.legal_actions]
    if legal[0].startswith("choose"):
        return max(legal, key=lambda name: hand_worth(view, name.removeprefix("choose-")))
    if legal == ["draw", "play-on"]:
        # Some red cards swap or thin out the boards, which suits whoever is behind.
        mine, *others = (12 - board.count(0) for board in view.boards)
        return "draw" if mine <= max(others) else "play-on"
    return legal[view.rng.integers(len(legal))]


def hand_worth(view: View, hand: str) -> float:
    """A die is good for each of our open spaces of its colour, and bad for each of theirs."""
    mine, *others = (
        [colour for colour, is_open in zip(RING, spaces, strict=True) if is_open]
        for spaces in view.open
    )
    theirs = [colour for colours in others for colour in colours]
    return sum(3 * mine.count(die) - theirs.count(die) for die in hand)
