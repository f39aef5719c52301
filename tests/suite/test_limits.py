"""Records that come from a file are checked before compiled code takes them as indices."""

import numpy as np
import pytest

from tests.suite import every_game, positions


@every_game
def test_a_record_with_any_one_byte_field_out_of_range_is_invalid(game):
    sound = positions(game, {}, games=1, keep=1)[0]
    if sound.setup.game.limits is None:
        pytest.skip("it declares no limits")
    for name, kind, *_ in sound.setup.game.state:
        for value in (100, 166) if np.dtype(kind).itemsize == 1 else ():
            spoilt = sound.take(sound.rows)
            spoilt.states[name] = np.uint8(value).view(kind)
            assert not spoilt.is_valid(), name


@every_game
def test_a_record_whose_mask_disagrees_with_the_rules_is_invalid(game):
    batch = positions(game, {}, games=2)[0]
    batch.states["legal"][:, 0] ^= 1
    assert not batch.is_valid()
