"""A transcript of everything that a game's id promises, from fixed seeds."""

import sys
import zlib

import numpy as np

import zenv
from tests.suite import FOLDER, any_legal, entry, make
from zenv.conformance.sample import quick_bots
from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.setup import Setup

FULL_POSITIONS = 3
MOVES_TOLD = 40


def checksum(*values):
    return f"{zlib.crc32(repr(values).encode()):08x}"


def rounded(numbers):
    return " ".join(f"{number + 0:.4g}" for number in np.ravel(numbers).tolist())


def told_game(game):
    """The start of one game between random players, in words and numbers."""
    setup = Setup(game)
    batch, agent = Batch.blank(setup, 1), zenv.load_agent("random", game)
    names = [f"Player {seat}" for seat in range(setup.players)]
    events = batch.deal_logged(0, game_keys(0, 0)[0])
    for move in range(MOVES_TOLD):
        if setup.game.drawing:
            sentences = (
                setup.game.drawing.narrate(event, names, setup.options) for event in events
            )
            yield from filter(None, sentences)
        if not len(batch.running()):
            break
        if move % (MOVES_TOLD // FULL_POSITIONS + 1) == 0:
            yield f"\n{batch.text(0)}\n\n{batch.view(0)}\n"
            features = batch.observe(batch.rows, "features")[0][0]
            for name, at in setup.encoder("features").layout.slices.items():
                yield f"feature {name}: {rounded(features[at])}"
            yield ""
        action = agent.choose(batch, batch.rows)[0]
        yield f"> {setup.action_names[action]}"
        events = batch.play_logged(0, action)


def episode(game, options, encoding):
    """One whole game through Gymnasium, against the default opponents."""
    env = make(game, encoding=encoding, reward="shaped", **options)
    (observation, info), trail, done = env.reset(seed=1), [], False
    while not done:
        legal = np.flatnonzero(info["action_mask"]).tolist()
        action = legal[zlib.crc32(bytes([len(trail) % 256])) % len(legal)]
        observation, reward, terminated, truncated, info = env.step(action)
        trail.append((legal, rounded(observation), rounded(reward)))
        done = terminated or truncated
    return f"{encoding}: {len(trail)} steps, {info['ending']}, {checksum(trail)}"


def vector_checksum():
    """Of the masks, features and views all through random games of Dice of the Undead."""
    batch = Batch.dealt(Setup("undead-dice", {"players": 3}), game_keys(0, range(20)))
    rng, trail = np.random.default_rng(0), []
    while len(rows := batch.running()):
        (features, masks), (view, _) = (batch.observe(rows, form) for form in ("features", "dict"))
        trail.append([zlib.crc32(part.tobytes()) for part in (features, masks, *view.values())])
        batch.play(rows, any_legal(masks, rng))
    return checksum(trail)


def transcript(game):
    lines = [*told_game(game), ""]
    for options in entry(game)["variants"]:
        episodes = (episode(game, options, encoding) for encoding in ("features", "onehot"))
        lines += [f"options {options}", *episodes]
    lines.append("")
    for name in quick_bots(Setup(game).game):
        result = zenv.evaluate(game, [name], games=4).agents[0]
        lines.append(f"{name}: {result.wins} of 4 won, {result.mean_decisions} decisions a game")
    return "\n".join(line.rstrip() for line in "\n".join(lines).splitlines()) + "\n"


if __name__ == "__main__":
    if "--write" in sys.argv:
        (FOLDER / f"{sys.argv[1]}.playthrough.txt").write_text(transcript(sys.argv[1]), "utf-8")
    else:
        sys.stdout.write(transcript(sys.argv[1]))
