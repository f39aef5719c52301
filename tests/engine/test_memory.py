import numpy as np

from zenv.engine import clone, compiled
from zenv.engine.state import record_dtype


@compiled
def total_of_a_filled_copy(record):
    copy = clone(record)
    for place in range(3):
        copy.numbers[place] = 5
    return copy.numbers.sum()


def test_writes_to_a_clones_array_reach_the_clone_alone():
    record = np.zeros(1, record_dtype([("numbers", "i8", 3)]))[0]
    assert total_of_a_filled_copy(record) == 15
    assert not record.numbers.any()
