import datetime

import numpy as np
import pytest
from scipy import stats

from zenv import ZenvError
from zenv.engine import compiled, shuffle
from zenv.engine.chance import _mix, _tick, daily_deal, derive, game_keys, origins
from zenv.engine.state import record_dtype


def test_the_stream_is_splitmix64():
    """The first outputs from seed 1234567, as the algorithm's reference code gives them."""
    counter = np.uint64(1234567)
    outputs = []
    for _ in range(3):
        counter = _tick(counter)
        outputs.append(int(_mix(counter)))
    assert outputs == [6457827717110365317, 3203168211198807973, 9817491932198370423]


def test_neighbouring_seeds_slots_and_episodes_share_no_game():
    slots = np.arange(2000)
    keys = [derive(origins(seed, slots), episode) for seed in range(20) for episode in range(20)]
    assert len(np.unique(keys)) == 20 * 20 * 2000


def test_every_bit_of_a_long_seed_counts():
    assert len({int(game_keys(seed, 0)[0]) for seed in (5, 5 + 2**64, 5 + 2**128)}) == 3


@compiled
def shuffle_each(s, decks):
    for deck in decks:
        shuffle(s, deck)


def test_every_order_of_a_shuffle_is_as_likely():
    decks = np.tile(np.arange(4), (48_000, 1))
    shuffle_each(np.zeros(1, record_dtype([("dice_stream", "u8")]))[0], decks)
    _, counts = np.unique(decks, axis=0, return_counts=True)
    assert len(counts) == 24
    assert stats.chisquare(counts).pvalue > 0.001


@pytest.mark.parametrize("seed", [-1, 1.5, "3", True])
def test_a_seed_is_a_whole_number(seed):
    with pytest.raises(ZenvError, match="seed"):
        game_keys(seed, 0)


def test_a_date_is_text_or_a_date():
    assert daily_deal("2027-01-31") == daily_deal(datetime.date(2027, 1, 31)) == (20270131, 2**63)
    with pytest.raises(ZenvError, match="2027-02-30"):
        daily_deal("2027-02-30")
