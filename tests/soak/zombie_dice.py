"""Zombie Dice: the actor's view is compared, and the scene."""

from tests.reference import zombie_dice as reference
from tests.soak.pairing import DicePairing, seats_from
from zenv.games.zombie_dice.rules import COLOURS, FACE_NAMES, EventKind

PLACES_OF_DICE = ("cup", "footprints", "brains", "shotguns")


class ZombieDicePairing(DicePairing):
    game = "zombie-dice"
    soak_games = 200_000
    seat_counts = range(2, 9)
    bots = ("random", "stop-at-1", "stop-at-2", "brains-3", "brains-11")
    bots += ("cup-reader", "heuristic", "greedy")
    default_seats = 2
    ample_turns = 120

    @staticmethod
    def draw_options(rng, players):
        return {
            "goal": rng.choice([1, 2, 3, 5, rng.randint(1, 50)]),  # low goals bring tie-breaks
            "max_turns": rng.choice([rng.randint(1, 3 * players), rng.randint(1, 100)]),
        }

    @classmethod
    def landmarks(cls):
        faces = {(colour, face) for colour, sides in reference.FACES.items() for face in sides}
        return super().landmarks() | {("die", face) for face in faces}

    def new_reference(self):
        return reference.Game(self, **self.options)

    def ending(self):
        if self.reference.truncated:
            return "truncated"
        return "tie-break" if self.reference.tie_break else "goal"

    # Chance

    def note(self, events):
        for kind, _, (colour, *_), s in events:
            if kind == EventKind.DRAW:
                self.outcomes.append(("draw", COLOURS[colour]))
            elif kind == EventKind.ROLL:
                dice = zip(s["rolled_colours"].tolist(), s["rolled_faces"].tolist(), strict=True)
                self.outcomes.append(("roll", [(COLOURS[c], FACE_NAMES[f]) for c, f in dice]))

    def draw(self, cup):
        return self.next_outcome("draw")

    def roll(self, colours):
        self.last_roll = self.next_outcome("roll")
        self.reached.update(("die", die) for die in self.last_roll)
        return self.last_roll

    # Positions

    @classmethod
    def found(cls, batch, rows):
        view, _ = batch.observe(rows, "dict")
        states = batch.states
        lists = (*PLACES_OF_DICE, "yet_to_play", "in_game")
        numbers = ("goal", "seat", "tie_break")
        return {
            **super().found(batch, rows),
            **{name: view[name].tolist() for name in lists},
            **{name: view[name][:, 0].tolist() for name in numbers},
            # An observation clips the next two.
            "scores": states["score"][rows, : batch.setup.players].tolist(),
            "turn_brains": states["turn_brains"][rows].tolist(),
            "turns": states["turns"][rows].tolist(),
        }

    def expected(self):
        game = self.reference
        fields = super().expected() | {"scores": game.scores, "turns": game.turns}
        if game.over:
            return fields
        seats = seats_from(game.actor, game.players)
        return {
            **fields,
            **{place: list(map(dice.count, COLOURS)) for place, dice in self._dice().items()},
            "yet_to_play": [seat in game.waiting for seat in seats],
            "in_game": [seat in game.contenders for seat in seats],
            "goal": game.goal,
            "seat": game.actor,
            "tie_break": game.tie_break,
            "turn_brains": game.brains,
        }

    def shown(self, scene):
        return {
            **{place: sorted(getattr(scene, place)) for place in PLACES_OF_DICE},
            "actor": scene.actor,
            "winners": set(scene.winners),
            "scores": scene.scores,
            "turn_brains": scene.turn_brains,
            "tie_break": scene.tie_break,
            "rolled": [(die.colour, die.face) for die in scene.rolled],
        }

    def expected_scene(self):
        game = self.reference
        return {
            **{place: sorted(dice) for place, dice in self._dice().items()},
            "actor": game.actor,
            "winners": game.winners,
            "scores": game.scores,
            "turn_brains": game.brains,
            "tie_break": game.tie_break,
            "rolled": self.last_roll,
        }

    def _dice(self):
        game = self.reference
        return {
            "cup": game.cup,
            "footprints": game.footprints,
            "brains": game.brain_dice,
            "shotguns": game.shotguns,
        }
