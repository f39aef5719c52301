"""Running sums of powers, from which a mean's intervals can be had without keeping its values."""

import numpy as np

_UNIT = 1 << 32
_HIGHEST_POWER = 3


class Moments:
    """The sums of `value**a * weight**b`, for `a + b` up to 3.

    An observation is a total, `value`, over `weight` trials, and the mean is the ratio of their
    sums. The sums are fixed-point integers, so the order of adding cannot change a digit.
    """

    def __init__(self) -> None:
        self.count = 0
        powers = range(_HIGHEST_POWER + 1)
        self._sums = {(a, b): 0 for a in powers for b in powers if 0 < a + b <= _HIGHEST_POWER}

    def add(self, values: np.ndarray, weights: np.ndarray) -> None:
        """Add independent observations. Both arrays are `[observations]`."""
        self.count += len(values)
        value_powers = _powers(values)
        if (weights == 1).all():  # the usual case, in which only the values' powers differ
            sums = [_fixed_point_sum(power) for power in value_powers]
            for a, b in self._sums:
                self._sums[a, b] += sums[a]
            return
        weight_powers = _powers(weights)
        for a, b in self._sums:
            self._sums[a, b] += _fixed_point_sum(value_powers[a] * weight_powers[b])

    def sum(self, value_power: int, weight_power: int) -> float:
        return self._sums[value_power, weight_power] / _UNIT

    @property
    def weight(self) -> float:
        """Of all observations together."""
        return self.sum(0, 1)

    @property
    def mean(self) -> float:
        return self.sum(1, 0) / self.weight

    def squared_residuals(self) -> float:
        """The sum of `(value - mean * weight)**2`."""
        mean = self.mean
        return max(self.sum(2, 0) - 2 * mean * self.sum(1, 1) + mean**2 * self.sum(0, 2), 0)

    def cubed_residuals(self) -> float:
        """The sum of `(value - mean * weight)**3`."""
        mean = self.mean
        return (
            self.sum(3, 0)
            - 3 * mean * self.sum(2, 1)
            + 3 * mean**2 * self.sum(1, 2)
            - mean**3 * self.sum(0, 3)
        )


def _powers(numbers: np.ndarray) -> list[np.ndarray]:
    first = numbers.astype(float)
    return [np.ones_like(first), first, first * first, first * first * first]


def _fixed_point_sum(terms: np.ndarray) -> int:
    """The whole parts are added apart, since in `_UNIT`s they could overflow an int64."""
    whole = np.rint(terms)
    fractions = np.rint((terms - whole) * _UNIT)
    return int(whole.astype(np.int64).sum()) * _UNIT + int(fractions.astype(np.int64).sum())
