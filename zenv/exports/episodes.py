"""Playing an agent's episodes in the vector environment, and keeping every step of them."""

from typing import NamedTuple

import numpy as np

from zenv.engine.batch import Results
from zenv.engine.chance import derive
from zenv.engine.endings import RUNNING, Outcome
from zenv.engine.episodes import Episodes
from zenv.players.agent import Agent
from zenv.support.signals import StopRequest


class Episode(NamedTuple):
    """One episode, as the agent met it."""

    seed: int
    observations: np.ndarray | dict[str, np.ndarray]  # [steps + 1, ...]
    masks: np.ndarray  # [steps + 1, actions]
    actions: np.ndarray  # [steps]
    rewards: np.ndarray  # [steps]
    endings: np.ndarray  # [steps], `RUNNING` but for the last
    outcome: Outcome
    score: float


class _Trajectories(NamedTuple):
    """All steps of a batch of games. A game's entries after its first ending mean nothing."""

    raw_observations: np.ndarray  # [steps + 1, games, ...], as `Episodes` returns them
    masks: np.ndarray  # [steps + 1, games, actions]
    actions: np.ndarray  # [steps, games]
    slots: np.ndarray  # [steps, games], records with each step's reward and outcome
    results: Results  # [games], the agent's own


def play_episodes(
    episodes: Episodes, player: Agent, seeds: list[int], stop: StopRequest
) -> list[Episode]:
    """Play one episode from each seed, in `episodes`, which has a game for each."""
    episodes.seed(seeds)
    episodes.reset(episodes.batch.rows)
    played = _play_until_all_end(episodes, player.fresh(), stop)
    recorded = []
    for game, seed in enumerate(seeds):
        has_ended = played.slots["outcome"][:, game] != RUNNING
        steps = int(has_ended.argmax()) + 1
        slots = played.slots[:steps, game]
        episode = Episode(
            seed=seed,
            observations=episodes.encoder.finish(played.raw_observations[: steps + 1, game]),
            masks=played.masks[: steps + 1, game],
            actions=played.actions[:steps, game],
            rewards=slots["reward"].copy(),
            endings=slots["outcome"],
            outcome=Outcome(played.results.outcomes[game]),
            score=float(played.results.scores[game]),
        )
        recorded.append(episode)
    return recorded


def _play_until_all_end(episodes: Episodes, player: Agent, stop: StopRequest) -> _Trajectories:
    """Step all games until each has ended once. A `stop` request raises `KeyboardInterrupt`."""
    observations, masks = episodes.read()
    all_observations = [observations]
    all_masks = [masks]
    all_actions: list[np.ndarray] = []
    all_slots = []
    running = episodes.batch.rows
    results = Results(outcomes=np.zeros(len(running), np.int8), scores=np.zeros(len(running)))
    while len(running):
        if stop:
            raise KeyboardInterrupt
        # The player gets a copy with a random stream of its own. Drawing from the opponents' stream
        # would make them play differently when somebody replays these actions.
        shown = episodes.batch.take(episodes.batch.rows)
        shown.states["bot_stream"] = derive(shown.states["bot_stream"], len(all_actions))
        actions = masks.argmax(axis=1)  # any legal action, for the games that have ended
        actions[running] = player.choose_or_raise(shown, running)
        observations, masks = episodes.step(actions)
        all_observations.append(observations)
        all_masks.append(masks)
        all_actions.append(actions)
        all_slots.append(episodes.slots.copy())
        is_running = episodes.slots["outcome"][running] == RUNNING
        ended = running[~is_running]  # they are dealt anew only by the next step
        by_seat = episodes.batch.results(ended)
        own = np.arange(len(ended)), episodes.slots["seat"][ended]
        results.outcomes[ended] = by_seat.outcomes[own]
        results.scores[ended] = by_seat.scores[own]
        running = running[is_running]
    return _Trajectories(
        raw_observations=np.array(all_observations),
        masks=np.array(all_masks),
        actions=np.array(all_actions),
        slots=np.array(all_slots),
        results=results,
    )
