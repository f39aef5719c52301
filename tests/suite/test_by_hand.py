"""`zenv.position` in every game: real positions come back, and mangled ones are safe or refused."""

import numpy as np
import pytest

import zenv
from tests.suite import any_legal, assert_same, every_game, every_variant, positions
from zenv.engine._numba.jit import interpreted
from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys


def fields_of(view):
    return {field.name: getattr(view, field.name) for field in view.world().setup.game.view}


def covered(game, options, count):
    """Positions from random play, of the kinds that can be typed."""
    batch = positions(game, options, games=20, keep=1000)[0]
    rows = [row for row, view in enumerate(batch.views(batch.rows)) if is_covered(view)]
    return batch.take(np.array(rows[:count]))


def is_covered(view):
    return getattr(view, "question", 0) == 0


def joined(views):
    worlds = [view.world() for view in views]
    setup = worlds[0].setup
    return Batch(setup, np.concatenate([each.states for each in worlds], dtype=setup.dtype))


def play_out(batch, rng):
    """Every record stays within its limits, and gives views that can be typed back in."""
    for step in range(20_000):
        if not len(rows := batch.running()):
            return
        assert batch.masks(rows).any(axis=1).all()
        assert step > 50 or batch.is_valid()
        if step in (1, 5, 30):
            for view in filter(is_covered, batch.views(rows[:5])):
                zenv.position(view.game, fields_of(view), options=view.options)
        batch.play(rows, any_legal(batch.masks(rows), rng))
    pytest.fail("a game never ends")


@every_variant
@pytest.mark.slow
def test_a_rebuilt_position_has_the_same_view_mask_and_features(game, options):
    real = covered(game, options, 60)
    says_whose_turn = "actor" in fields_of(real.view(0))
    observers = real.rows % real.setup.players if says_whose_turn else real.states["actor"]
    for row, observer in zip(real.rows, observers.tolist(), strict=True):
        view = real.view(row, observer)
        rebuilt = zenv.position(game, fields_of(view), options=options)
        assert (fields_of(rebuilt), rebuilt.legal_actions) == (fields_of(view), view.legal_actions)
        world = rebuilt.world()
        for encoding in ("features", "onehot"):
            assert_same(world.observe(world.rows, encoding), real.observe(row[None], encoding))
        assert not world.collect_rewards(world.rows, shaped=True).any()


@every_game
def test_the_dict_encoding_is_a_position(game):
    real = covered(game, {}, 5)
    observations = real.observe(real.rows, "dict")[0]
    for row in real.rows:
        fields = {name: numbers[row] for name, numbers in observations.items()}
        world = zenv.position(game, fields).world()
        assert_same(world.observe(world.rows, "dict"), real.observe(row[None], "dict"))


@every_variant
def test_no_field_is_required(game, options):
    view = zenv.position(game, {}, options=options)
    assert fields_of(zenv.position(game, fields_of(view), options=options)) == fields_of(view)
    play_out(view.world(), np.random.default_rng(0))


def mangled(fields, game, rng):
    """Some of the fields, with a few numbers changed to others in or just past their range."""
    keep = rng.choice([0.2, 0.5, 0.8, 1])
    kept = {name: np.array(value) for name, value in fields.items() if rng.random() < keep}
    changing = [field for field in game.view if field.name in kept]
    for _ in range(rng.integers(4) if changing else 0):
        field = changing[rng.integers(len(changing))]
        at = rng.integers(kept[field.name].size)
        near = kept[field.name].flat[at] + rng.choice([-1, 1])
        kept[field.name].flat[at] = rng.choice([near, rng.integers(field.low, field.high + 1)])
    return kept


def fuzz(game, options, tries, seed=0):
    """The views that were accepted. Anything but a one-line `ZenvError` for the others fails."""
    real, rng, accepted = covered(game, options, 100), np.random.default_rng(seed), []
    originals = [fields_of(view) for view in real.views(real.rows)]
    for fields in rng.choice(originals, tries):
        fields = mangled(fields, real.setup.game, rng)
        try:
            view = zenv.position(game, fields, options=real.setup.stored_options)
        except zenv.ZenvError as error:
            (line,) = str(error).splitlines()
            assert line.split(":")[0].split(",")[0].split("[")[0] in originals[0]
        else:
            assert_same({name: np.array(getattr(view, name)) for name in fields}, fields)
            accepted.append(view)
    return accepted


@every_variant
@pytest.mark.slow
def test_mangled_positions_are_refused_or_play_to_the_end(game, options):
    accepted = fuzz(game, options, 120)
    assert 10 < len(accepted) < 120
    play_out(joined(accepted), np.random.default_rng(0))

    # In plain Python, an index out of range raises.
    world, game = joined(accepted[:10]), accepted[0].world().setup.game
    world.resample(world.rows, game_keys(1, world.rows))
    actions = any_legal(world.masks(world.rows), np.random.default_rng(1))
    with interpreted():
        for s, action in zip(world.states, actions.tolist(), strict=True):
            game.apply(s, action)
