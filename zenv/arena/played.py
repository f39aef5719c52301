"""What is kept of games once they have been played."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from zenv.arena.match import Match
from zenv.engine.batch import Batch, Results
from zenv.engine.endings import FORFEIT, Outcome
from zenv.errors import AgentError
from zenv.players.agent import FORFEITS


class Forfeit(NamedTuple):
    game: int
    agent: int
    """An index into the match's agents."""
    error: AgentError | None
    """None if it resigned without failing."""

    @property
    def cause(self) -> str:
        return str(self.error or "it played an illegal action")


class Luck(NamedTuple):
    """What luck adjustment has found. Both arrays are `[games, sides]`."""

    luck: np.ndarray
    """What to subtract from each side's result. Its mean is zero."""
    given_up: np.ndarray | None = None
    """From a solver: the win chance that each side's moves gave up."""


@dataclass(frozen=True)
class Played:
    """How some consecutive games of one match went.

    Among rivals each seat is a *side*; a team is one side. The *entrants* are those who are being
    judged: the rivals, by their indices among the agents; or the team, by its match's number.
    """

    deals: range
    entrants: np.ndarray
    """int `[games, sides]`"""
    results: Results
    """`[games, sides]`"""
    endings: np.ndarray
    """int `[games]`: indices into `Setup.endings`."""
    turns: np.ndarray
    """int `[games]`"""
    decisions: int = 0
    """Of all games and seats together."""
    forfeits: Sequence[Forfeit] = ()
    luck: Luck | None = None
    histories: Mapping[int, list[int]] = field(default_factory=dict)
    """The actions of the games that may be recorded, by game."""
    notes: Mapping[int, Mapping[int, str]] = field(default_factory=dict)
    """For the same games, the agents' notes by the number of moves before each."""
    calls: Mapping[int, int] = field(default_factory=dict)
    """By the index of each agent that has been transcribed, how many answers it has given."""

    @classmethod
    def read(
        cls, match: Match, number: int, deals: range, batch: Batch, errors: Mapping[int, AgentError]
    ) -> "Played":
        """From the finished games of match `number`. `errors` holds agents' failures, by row."""
        states = batch.states
        entrants = np.full((len(deals), 1), number) if match.setup.is_team else match.seated(deals)
        sides = entrants.shape[1]
        results = batch.results()
        forfeits = []
        for row in np.flatnonzero(states["ending"] == FORFEIT).tolist():
            offender = int(states["agent"][row, states["actor"][row]])
            error = errors.get(row)
            if error is None and not match.agents[offender].knows_masks:
                error = AgentError(f"{match.agents[offender].name} {FORFEITS}")
            forfeits.append(Forfeit(deals[row], offender, error))
        outcomes = results.outcomes[:, :sides]
        if match.setup.is_team:  # a team's outcome is that of its first agent, in whatever seat
            for forfeit in forfeits:
                is_own = forfeit.agent == match.seatings[0, 0]
                outcomes[forfeit.game - deals.start] = Outcome.FORFEIT if is_own else Outcome.LOSS
        return cls(
            deals,
            entrants,
            Results(outcomes, results.scores[:, :sides]),
            endings=states["ending"].copy(),
            turns=states["turns"].astype(np.int64),
            decisions=int(states["decisions"].sum()),
            forfeits=forfeits,
        )

    @classmethod
    def joined(cls, parts: Sequence["Played"]) -> "Played":
        """Consecutive parts of one match, as one."""
        if len(parts) == 1:
            return parts[0]
        lucks = [part.luck for part in parts if part.luck]
        given_up = [each.given_up for each in lucks if each.given_up is not None]
        luck = None
        if lucks:
            all_given_up = np.concatenate(given_up) if given_up else None
            luck = Luck(np.concatenate([each.luck for each in lucks]), all_given_up)
        return cls(
            deals=range(parts[0].deals.start, parts[-1].deals.stop),
            entrants=np.concatenate([part.entrants for part in parts]),
            results=Results(
                np.concatenate([part.results.outcomes for part in parts]),
                np.concatenate([part.results.scores for part in parts]),
            ),
            endings=np.concatenate([part.endings for part in parts]),
            turns=np.concatenate([part.turns for part in parts]),
            decisions=sum(part.decisions for part in parts),
            forfeits=[forfeit for part in parts for forfeit in part.forfeits],
            luck=luck,
            histories={game: moves for part in parts for game, moves in part.histories.items()},
            notes={game: notes for part in parts for game, notes in part.notes.items()},
            calls={agent: sum(part.calls[agent] for part in parts) for agent in parts[0].calls},
        )

    @property
    def present(self) -> list[int]:
        """The entrants that took part."""
        return sorted(set(self.entrants[0].tolist()))


class Round(NamedTuple):
    """The same deals, played in several matches."""

    deals: range
    by_match: Mapping[int, Played]
    """By the matches' numbers. One that is missing did not play these deals."""
    discarded: Mapping[int, Played] = {}
    """Games that do not count, but may still be worth a replay."""
