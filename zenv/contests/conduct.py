"""What results say of a bot that ran in another process."""

from typing import Any

from zenv.players.agent import Agent
from zenv.players.external.agent import ProcessAgent


def is_withdrawn(agent: Agent) -> bool:
    """Whether it did not load or has failed too often, and so plays no more."""
    return isinstance(agent, ProcessAgent) and agent.conduct.is_out(agent.limits)


def conduct_fields(agent: Agent) -> dict[str, Any]:
    """A result's fields about such a bot. Any other agent has none."""
    if not isinstance(agent, ProcessAgent):
        return {}
    conduct = agent.conduct
    # Games in flight can add more faults than these, depending on the number of cores.
    most_faults = 1 if conduct.cannot_start else agent.limits.max_faults
    return {
        "seconds_per_move": conduct.seconds / conduct.moves if conduct.moves else None,
        "faults": min(len(conduct.faults), most_faults),
        "withdrawn": is_withdrawn(agent),
        "first_fault": conduct.faults[0] if conduct.faults else None,
    }
