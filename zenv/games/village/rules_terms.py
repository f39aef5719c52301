"""The parts of `rules.md` that depend on the options."""

from zenv.games.village.state import VillageOptions


def rules_terms(options: VillageOptions) -> dict[str, str]:
    is_alone = options.players == 1
    reserve = "your Reserve" if is_alone else "anybody's Reserve"
    piles = "your piles" if is_alone else "the piles"
    losing = f"zombies fill the Village, or {piles} run out"
    if options.overflow == "lose":
        losing = f"a red finds no room in {reserve}, {losing}"
        no_room = "you must free a space by using a banked black or a bomb, or you lose"
    else:
        no_room = "it is thrown away"
    if is_alone:
        red = f"If there is no room, {no_room}."
    else:
        red = (
            f"If you have no room, it goes to the next teammate who has. If nobody has, {no_room}."
        )
    if options.refill_cured:
        cured = "is refilled face down too, for as long as the zombie pile lasts"
    else:
        cured = "stays empty"
    return {
        "losing": losing,
        "red_without_room": red,
        "when": "Then" if is_alone else "After the last player's turn,",
        "cured_place": cured,
    }
