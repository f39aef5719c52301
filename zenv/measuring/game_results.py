"""Each game's result in a match, for people's own statistics."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from zenv.arena.match import Match, pieces
from zenv.arena.played import Played, Round
from zenv.engine.endings import Outcome
from zenv.reports.parts import Part
from zenv.reports.results import Result
from zenv.reports.tables import Column, Table, csv_text

MAX_KEPT_GAMES = 2_000_000

_OUTCOME_NAMES = np.array([each.name.lower().replace("_", "-") for each in Outcome], object)
_ROWS_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class GameResults(Result):
    """Arrays of shape `[games, agents]`. Row n is game n, and the columns are those of `agents`.

    Its table, as from `to_csv`, has a row for each game and agent.
    """

    agents: list[str]
    won: np.ndarray
    seat: np.ndarray
    """An agent that has all the seats of a team gets 0."""
    ending: np.ndarray
    turns: np.ndarray
    adjusted: np.ndarray | None
    """`won` with the luck taken out, if that was asked for. It may be below 0 or above 1."""
    outcome: np.ndarray
    """`win`, `shared-win`, `draw`, `loss`, `forfeit` or `cut-off`; or `unplayed`, for a game that
    does not count for this agent."""
    score: np.ndarray

    def _report(self) -> Iterator[Part]:
        yield f"The results of {len(self.won):,} games of {', '.join(self.agents)}."

    def tables(self) -> list[Table]:
        """One table, with a row for each game and agent."""
        keys = self._keys()
        rows = (dict(zip(keys, row, strict=True)) for row in self._rows(keys))
        return [Table(rows, [Column.text(key, key) for key in keys])]

    def _csv(self) -> str:
        """Without a `Table`, whose dicts would take many times the room of the text."""
        keys = self._keys()
        return csv_text(keys, self._rows(keys))

    def _keys(self) -> list[str]:
        """The table's columns. It has the outcome and the score only if `won` does not tell all."""
        keys = ["game", "agent", "seat", "won", "ending", "turns"]
        if self.adjusted is not None:
            keys.append("adjusted")
        if not np.isin(self.outcome, ["win", "loss", "forfeit", "cut-off"]).all():
            keys += ["outcome", "score"]
        return keys

    def _rows(self, keys: list[str]) -> Iterator[tuple]:
        for games in pieces(len(self.won), _ROWS_AT_ONCE):
            piece = slice(games.start, games.stop)
            columns = {
                "game": np.repeat(games, len(self.agents)),
                "agent": np.tile(np.array(self.agents, object), len(games)),
                "won": self.won[piece].astype(int),
            }
            arrays = [columns[key] if key in columns else getattr(self, key)[piece] for key in keys]
            yield from zip(*(array.ravel().tolist() for array in arrays), strict=True)


def game_results(
    matches: Sequence[Match], names: list[str], rounds: Sequence[Round]
) -> GameResults:
    """From the rounds of an evaluation, whose entrants have these `names`."""
    counted = [each for each in rounds if each.by_match]
    shape = counted[-1].deals.stop if counted else 0, len(names)
    all_played = [played for each in counted for played in each.by_match.values()]
    outcomes = np.full(shape, Outcome.UNPLAYED, np.int8)
    endings = np.zeros(shape, np.int8)
    seats = np.zeros(shape, np.int64)
    turns = np.zeros(shape, np.int64)
    scores = np.zeros(shape)
    luck = np.zeros(shape) if any(played.luck for played in all_played) else None

    for played in all_played:
        cells = np.arange(played.deals.start, played.deals.stop)[:, None], played.entrants
        outcomes[cells] = played.results.outcomes
        scores[cells] = played.results.scores
        endings[cells] = played.endings[:, None]
        turns[cells] = played.turns[:, None]
        seats[cells] = _seats(matches, played)
        if luck is not None and played.luck:
            luck[cells] = played.luck.luck

    won = (outcomes == Outcome.WIN) | (outcomes == Outcome.SHARED_WIN)
    return GameResults(
        agents=names,
        won=won,
        seat=seats,
        ending=np.array(matches[0].setup.endings)[endings],
        turns=turns,
        adjusted=None if luck is None else won - luck,
        outcome=_OUTCOME_NAMES[outcomes],
        score=scores,
    )


def _seats(matches: Sequence[Match], played: Played) -> np.ndarray:
    """`[games, sides]`: each rival's seat, or the first seat of a team's measured agent."""
    if not matches[0].setup.is_team:
        return np.arange(played.entrants.shape[1])
    (team,) = played.present
    return (matches[team].seated(played.deals) == 0).argmax(axis=1, keepdims=True)
