"""Reference rules of Zombie Dice."""

from . import BaseGame

STOP, ROLL = 0, 1

FULL_CUP = ["green"] * 6 + ["yellow"] * 4 + ["red"] * 3
FACES = {
    "green": ["brain"] * 3 + ["footprint"] * 2 + ["shotgun"] * 1,
    "yellow": ["brain"] * 2 + ["footprint"] * 2 + ["shotgun"] * 2,
    "red": ["brain"] * 1 + ["footprint"] * 2 + ["shotgun"] * 3,
}


class Game(BaseGame):
    """One game. `chance.draw(cup)` picks a colour from a list, and `chance.roll(colours)` returns
    a (colour, face) for each die.

    Attributes, beside those of `BaseGame`:
        scores: banked brains, by seat.
        cup, footprints, brain_dice, shotguns: where the 13 dice are, as lists of colours.
        brains: this turn's brains, including those whose dice went back into the cup.
        contenders: the seats that play in this round.
        waiting: the contenders whose turn in this round has yet to start.
        tie_break: whether this round is an extra one between level leaders.
        turns: finished turns, of all seats.
    """

    def __init__(self, chance, *, players=2, goal=13, max_turns=2000):
        assert 2 <= players <= 8
        assert 1 <= goal <= 50
        assert max_turns >= 1
        self.chance = chance
        self.players = players
        self.goal = goal
        self.max_turns = max_turns
        self.scores = [0] * players
        self.contenders = list(range(players))
        self.tie_break = False
        self.turns = 0
        self._start()

    def _run(self):
        while not self.winners:
            self.waiting = list(self.contenders)
            while self.waiting:
                # Checked before a turn, so that a win on the last allowed turn stands.
                if self.turns == self.max_turns:
                    self.truncated = True
                    return
                yield from self._turn(self.waiting.pop(0))
                self.turns += 1
            self._end_round()

    def _end_round(self):
        best = max(self.scores)
        if best < self.goal:
            return
        leaders = [seat for seat in self.contenders if self.scores[seat] == best]
        if len(leaders) == 1:
            self.winners = set(leaders)
        else:
            self.contenders = leaders
            self.tie_break = True

    def _turn(self, seat):
        self.cup = list(FULL_CUP)
        self.footprints, self.brain_dice, self.shotguns = [], [], []
        self.brains = 0
        while True:
            self._roll(self._take_three())
            if len(self.shotguns) >= 3:
                return
            if (yield from self._ask(seat, [STOP, ROLL])) == STOP:
                self.scores[seat] += self.brains
                return

    def _take_three(self):
        hand, self.footprints = self.footprints, []
        if len(self.cup) < 3 - len(hand):
            self.cup += self.brain_dice
            self.brain_dice = []
        while len(hand) < 3:
            colour = self.chance.draw(list(self.cup))
            assert colour in self.cup, f"drew {colour} from {self.cup}"
            self.cup.remove(colour)
            hand.append(colour)
        return hand

    def _roll(self, hand):
        rolled = list(self.chance.roll(list(hand)))
        assert sorted(colour for colour, _ in rolled) == sorted(hand), f"{hand} gave {rolled}"
        for colour, face in rolled:
            assert face in FACES[colour], f"no die has a {face}"
            if face == "brain":
                self.brain_dice.append(colour)
                self.brains += 1
            elif face == "shotgun":
                self.shotguns.append(colour)
            else:
                self.footprints.append(colour)
