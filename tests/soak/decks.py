"""Random decks for Dice of the Undead, as a user writes them and as the reference takes them."""

COUNTED_STEPS = ("gain", "lose", "strike", "plague", "gamble")
PLAIN_STEPS = ("swap", "rotate", "purge")


def draw_deck(rng, draw_effect):
    """A value for `green_deck` or `red_deck`. `draw_effect` makes up what one card does."""
    if rng.random() < 1 / 3:
        return rng.choice(["house", "none", "none"])
    return [
        {"name": f"Card {number}", "copies": rng.choice([1, rng.randint(1, 8)]), **draw_effect(rng)}
        for number in range(rng.randint(1, 8))
    ]


def draw_green_effect(rng):
    changes = {
        "rolls": rng.randint(1, 9),
        "passing": rng.choice([True, False]),
        "pair": rng.choice(["same", "mixed"]),
        "one_way": rng.choice([True, False]),
        "wild": rng.randint(1, 6),
        "straight": rng.choice(["must", "never"]),
        "rot": rng.choice([True, False]),
        "rainbow": rng.choice([True, False]),
    }
    settings = {name: value for name, value in changes.items() if rng.random() < 1 / 2}
    if settings.get("rainbow") and settings.get("pair") == "same":  # no board could start
        del settings["pair"]
    return {"settings": settings}


def draw_red_effect(rng):
    return {"steps": [_draw_step(rng) for _ in range(rng.randint(0, 4))]}


def _draw_step(rng):
    kind = rng.choice(COUNTED_STEPS + PLAIN_STEPS)
    if kind in PLAIN_STEPS:
        return kind
    return f"{kind} {rng.randint(1, rng.choice([3, 12]))}"


def for_reference(deck, house_deck):
    if isinstance(deck, str):
        return house_deck if deck == "house" else None
    return [(card["name"], _effect(card)) for card in deck for _ in range(card["copies"])]


def _effect(card):
    if "settings" in card:
        return card["settings"]
    steps = (step.partition(" ") for step in card["steps"])
    return [(kind, int(amount) if amount else None) for kind, _, amount in steps]
