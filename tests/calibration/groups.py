"""`zenv.evaluate_groups`. Each repeat draws new runs, and the truth is the mean of all runs."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import stats

import zenv
from tests.calibration.checking import SEEDS_PER_REPEAT
from tests.calibration.matches import match_claims
from tests.calibration.settings import LONG_COUNT, Setting
from tests.high_roll.flawed import Flaw

QUANTILES = 200


class Method(NamedTuple):
    """Its runs are `sloppy-N`, where N is about normal. Each forfeits with this chance a move."""

    mean: float
    spread: float
    forfeits: float = 0

    def runs(self, quantiles):
        drops = np.clip(self.mean + self.spread * stats.norm.ppf(quantiles), 0, 1000)
        names = [f"sloppy-{round(each)}" for each in drops]
        return [Flaw(name, self.forfeits) for name in names] if self.forfeits else names


def play(setting, methods, quantiles, games, seed, method="counted"):
    groups = {
        f"method {number}": setting.load(each.runs(own))
        for number, (each, own) in enumerate(zip(methods, quantiles, strict=True))
    }
    return zenv.evaluate_groups(setting.game, groups, games, seed, **setting.arguments(method))


@functools.cache
def long_groups(setting, methods):
    """Each method's runs are spread evenly over its quantiles, and paired at random."""
    rng = np.random.default_rng(0)
    quantiles = [(rng.permutation(QUANTILES) + 0.5) / QUANTILES for _ in methods]
    return play(setting, methods, quantiles, LONG_COUNT // QUANTILES, 0)


@dataclass(frozen=True)
class Groups:
    setting: Setting
    methods: tuple
    runs: tuple
    """How many each method has."""
    method: str
    games: int

    def claims(self, seed):
        assert max(self.runs) <= SEEDS_PER_REPEAT
        rng = np.random.default_rng(seed)
        quantiles = [rng.random(count) for count in self.runs]
        found = play(self.setting, self.methods, quantiles, self.games, seed, self.method)
        return match_claims("groups", found, long_groups(self.setting, self.methods), self.method)
