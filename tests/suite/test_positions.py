"""What holds for our games, beyond what `zenv check` asks of any game."""

import numpy as np

import zenv
from tests.suite import entry, every_game, every_variant, positions
from zenv.engine.encodings import ENCODINGS
from zenv.engine.endings import TRUNCATED
from zenv.engine.game import find_game


@every_variant
def test_a_competitive_game_has_one_winner(game, options):
    _, finished = positions(game, options)
    results = finished.states[finished.states["ending"] != TRUNCATED]
    assert finished.setup.game.cooperative or (results["won"].sum(axis=1) == 1).all()


@every_game
def test_players_who_never_finish_are_truncated(game):
    limited = "max_turns" in find_game(game).options.model_fields
    games = zenv.Simulator(game, 20, seed=0, **({"max_turns": 2} if limited else {}))
    stalling = np.isin(games.action_names, entry(game).get("stalling", ()))
    for _ in range(5000):
        if games.done().all():
            break
        games.step((games.masks() * (1 + stalling)).argmax(axis=1))
    assert games.done().all()
    if limited:
        assert set(games.endings()) == {"truncated"}
        assert not games.outcomes().any()


@every_game
def test_layouts_depend_on_the_number_of_players_alone(game):
    spaces = {}
    for options in entry(game)["variants"]:
        setup = positions(game, options, games=1)[0].setup
        layout = [setup.encoder(encoding).space() for encoding in ENCODINGS], setup.action_names
        assert spaces.setdefault(setup.players, layout) == layout
