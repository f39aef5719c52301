"""A Village bot to copy and improve.

Try it:  zenv eval village agents/village_bot.py:act greedy heuristic
"""

from zenv import View

RANKS = ("a", "2", "3", "4", "5", "6", "7", "8", "9", "10", "j", "q", "k")
DRAW, USE_BLACK, MAKE_ROOM, WRAP_UP = range(4)


def act(view: View) -> str:
    """Return an action's name. `print(view)` shows all that a bot may know."""
    legal = {view.action_names[action] for action in view.legal_actions}
    return next(action for action in wishes(view) if action in legal)


def wishes(view: View) -> list[str]:
    """Actions from best to worst, whether or not they are legal."""
    # Fields with an entry for each seat start at our own.
    reds = [sum(piles) for piles in view.pile_reds[0]]
    blacks = [sum(piles) for piles in view.pile_blacks[0]]

    # Whatever clears a whole rank from the Village is never wasted.
    finishing = [f"detonate-{RANKS[rank]}" for rank in range(13) if view.showing[rank]]
    finishing += [
        f"spend-on-village-{RANKS[rank]}"
        for rank in range(13)
        if 0 < view.showing[rank] <= blacks[rank] and not reds[rank]
    ]

    # For room, first give up the blacks that the Village needs least.
    by_need = sorted(range(13), key=lambda rank: (view.showing[rank], view.unseen_reds[rank]))
    verbs = ("detonate", "spend-on-reserve", "spend-on-village", "drop")
    making_room = [f"{verb}-{RANKS[rank]}" for rank in by_need for verb in verbs]

    if view.phase == USE_BLACK:
        return ["bank", "cure-village", "cure-reserve", "cure-teammate-1", "discard"]
    if view.phase == MAKE_ROOM:
        return finishing + making_room
    if view.phase == WRAP_UP:
        return [*finishing, "done"]
    rank = view.b_rank[0]
    welcome = view.b_black[0] or reds[rank] + blacks[rank] in (1, 2) or view.free_spaces[0] > 1
    return finishing + (["draw-b", "draw-a"] if welcome else ["draw-a", "draw-b"])
