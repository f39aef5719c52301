"""The arguments of the views in which opponents play inside the environment."""

from typing import Any

import numpy as np

from zenv.checking import whole
from zenv.engine import Game
from zenv.engine.batch import MAX_GAMES
from zenv.engine.kernels import RANDOM_SEAT
from zenv.engine.table import Table
from zenv.engine.threads import thread_count
from zenv.envs.conventions import Conventions
from zenv.errors import ZenvError
from zenv.players.loading import AgentLike, for_other_seats


def set_table(
    game: Game | str,
    count: int,
    autoreset: int,
    /,
    *,
    opponents: AgentLike = None,
    seat: int | str = "random",
    threads: int | None = None,
    **arguments: Any,
) -> tuple[Table, Conventions]:
    conventions = Conventions(game, ("opponents", "seat", "threads"), **arguments)
    setup, others = conventions.setup, conventions.setup.players - 1
    is_random = str(seat).lower() == "random"
    table = Table(
        setup,
        whole("num_envs", count, 1, MAX_GAMES),
        seat=RANDOM_SEAT if is_random else whole("seat (or 'random')", seat, 0, others),
        shaped=conventions.shaped,
        autoreset=autoreset,
        encoding=conventions.encoding,
        threads=thread_count(threads),
    )
    agents = for_other_seats(opponents, setup, "opponents")
    table.seat_opponents(agents, np.ones((others, 1)) if len(agents) == 1 else np.eye(others))
    return table, conventions


def require_started(table: Table) -> None:
    if not table.started:
        raise ZenvError("there is no game under way: call reset()")


def checked_actions(table: Table, conventions: Conventions, actions: Any) -> np.ndarray:
    """A batch of actions, refused whole before any game moves."""
    require_started(table)
    checked = table.setup.check_actions(actions, len(table.batch))
    if conventions.raises:
        table.batch.require_legal(table.batch.rows, checked)
    return checked
