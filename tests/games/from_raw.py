"""Rebuilding a game's record from its `raw` observation and its options, and from nothing else.

Each function gets a blank record and the actor's fields, scaled back to whole numbers by `count`.
"""

import numpy as np

from zenv.games.undead_dice import cards
from zenv.games.undead_dice import state as undead
from zenv.games.undead_dice.piles import pack
from zenv.games.village.cards import NO_CARD, card_of
from zenv.games.village.deal import PLACES, VILLAGE
from zenv.games.village.raw import COLUMNS
from zenv.games.zombie_dice.rules import BRAIN, FOOTPRINT, FULL_CUP, SHOTGUN


def count(numbers, divisor=1):
    return np.rint(np.asarray(numbers, float) * divisor).astype(int)


def turns_taken(s, raw):
    return s.max_turns + 1 - round(2 ** (20 * float(raw["turns_left"])))


def zombie_dice(s, raw):
    players = s.players
    s.actor = -raw["opens"].argmax() % players
    s.score[:players] = np.roll(count(raw["scores"], 8), s.actor)
    s.out[:players] = np.roll(raw["left_out"], s.actor)
    s.tie_break = raw["tie_break"]
    s.turn_brains = count(raw["turn_brains"], 4)
    s.cup = count(raw["cup"], 3)
    s.showing[BRAIN] = count(raw["brains"], 3)
    s.showing[FOOTPRINT] = count(raw["footprints"], 2)
    s.showing[SHOTGUN] = FULL_CUP - s.cup - s.showing.sum(axis=0)
    s.turns = turns_taken(s, raw)


def village(s, raw):
    players = s.players
    s.actor = players - 1 - raw["closes"].argmax()
    by_seat = np.roll(raw["ranks"], s.actor, axis=1)  # [ranks, seats, columns]
    column = {name: by_seat[..., place].T for place, name in enumerate(COLUMNS)}

    def pairs(reds, blacks, divisor=2):
        return count(np.stack([column[reds], column[blacks]], axis=-1), divisor)

    def card_in(flags):
        found = np.argwhere(flags)
        return card_of.py_func(*found[0]) if len(found) else NO_CARD

    s.phase = raw["phase"].argmax()
    s.attacked = raw["attacked"]
    s.hand = card_in(pairs("hand_red", "hand_black", 1)[s.actor])
    s.made_bomb = raw["phase"][-1]  # a turn pauses only for a bomb, or after the last card
    s.unseen = pairs("unseen_reds", "unseen_blacks")[0]
    s.held[:players] = pairs("reds", "blacks")
    s.piles[:players, :, 1] = pairs("second_reds", "second_blacks")
    s.piles[:players, :, 2] = pairs("third_reds", "third_blacks")
    s.piles[:, :, 0] = s.held - s.piles.sum(axis=2)
    s.pile_count[:players] = count(column["piles"])
    s.spaces_used = s.pile_count.sum(axis=1)
    s.left[:players] = np.roll(count(raw["cards_left"], 20), s.actor, axis=0)
    s.zombies_left = count(raw["zombies_left"], 10)
    s.showing = count(column["showing"][0], 2)
    s.all_showing = s.showing.sum()
    s.face_down = count(raw["face_down"], 8)

    any_card = 0  # a face-down one, which resampling replaces
    s.dealt_to_pile = (VILLAGE - count(raw["zombie_pile"], 40)) // (2 * players)
    s.deck[:] = NO_CARD
    for pile, size in enumerate([*s.left[:players].ravel(), s.zombies_left]):
        s.deck[pile * s.dealt_to_pile :][:size] = any_card
    for seat in range(players):
        s.top_of_b[seat] = card_in(pairs("b_red", "b_black", 1)[seat])
        if s.left[seat, 1]:
            s.deck[(2 * seat + 1) * s.dealt_to_pile + s.left[seat, 1] - 1] = s.top_of_b[seat]
    reds = [card_of.py_func(rank, 0) for rank in np.repeat(np.arange(13), s.showing)]
    s.deck[VILLAGE:][: len(reds) + s.face_down] = reds + [any_card] * s.face_down
    s.face_up[:] = np.arange(PLACES) < len(reds)


def undead_dice(s, raw):
    """The actor gets seat 0, since the seats differ only in who begins."""
    players = s.players
    s.stage = raw["question"].argmax()
    s.roller = raw["turn"].argmax()
    s.target = raw["target"].argmax() if raw["target"].any() else s.roller
    s.boards[:players] = count(raw["boards"]) @ (1 << np.arange(12))
    s.cogwheels[:players] = count(raw["cogwheels"], 6)
    s.scores[:players] = s.brains - count(raw["to_win"], 3)
    s.supply = count(raw["empty"], 4).sum(axis=0) - count(raw["hand"], 2)
    s.held = raw["hand_colours"].sum()
    s.colours = raw["hand_colours"].argmax(axis=1)
    s.values = count(raw["hand_values"], 6)
    s.die = raw["current_die"].argmax()
    s.rolls_left = count(raw["rolls_left"], 3)
    s.has_placed = raw["has_placed"]
    s.repeats = count(raw["repeats"], 2)
    s.turns = turns_taken(s, raw)

    no_passing, same, mixed, s.one_way, _, must, never, s.rot, s.rainbow = count(raw["settings"])
    s.rolls = count(raw["rolls"]) + 3
    s.passing = 1 - no_passing
    s.pair = same * cards.SAME_PAIR + mixed * cards.MIXED_PAIR
    s.straight = must * cards.MUST_DRAW + never * cards.NEVER_DRAW
    s.wild = count(raw["wild_value"], 6)

    digits = []
    for place, kind in np.argwhere(raw["steps"]):
        amount = count(raw["steps"][place, kind], 2) * (kind < len(cards.COUNTED_STEPS))
        digits += [int(kind) - cards.NO_STEP, int(amount)]
    s.script = pack(digits)
    if raw["steps"][0, cards.PLAGUE]:
        s.spared = (int(s.roller) - int(s.target) - 1) % players

    s.unseen = count(raw["unseen"], 20)
    s.green_traits = count(raw["unseen_traits"], 4)
    for deck, copies in enumerate(count(raw["unseen_cards"], 2)):
        whole = np.bincount(s.piles[deck, : s.deck_sizes[deck]], minlength=len(copies))
        numbers = np.arange(len(copies))
        s.piles[deck, : s.deck_sizes[deck]] = [
            *numbers.repeat(copies),
            *numbers.repeat(whole - copies),
        ]
    for number in s.piles[undead.RED_DECK, : s.unseen[undead.RED_DECK]]:
        card = int(s.cards[undead.RED_DECK, number])
        while card:
            kind, amount = (card & 15) + cards.NO_STEP, card >> 4 & 15
            s.red_steps[kind] += 1
            s.red_amounts[min(kind, len(cards.COUNTED_STEPS) - 1)] += amount
            card >>= 8
