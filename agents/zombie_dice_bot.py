"""A Zombie Dice bot to copy and improve.

Try it:  zenv eval zombie-dice agents/zombie_dice_bot.py:act stop-at-2
"""

from zenv import View


def act(view: View) -> str:
    """Return "roll" or "stop". `print(view)` shows all that a bot may know."""
    mine, *others = view.scores
    total = mine + view.turn_brains

    if total <= max(others) and max(others) >= view.goal:
        return "roll"  # the last round: stopping now would not win
    if total >= view.goal and not any(view.yet_to_play):
        return "stop"  # nobody can catch up

    # The more shotguns we hold, the fewer brains are worth another risk.
    enough = (9, 5, 1)[sum(view.shotguns)]
    return "stop" if view.turn_brains >= enough else "roll"
