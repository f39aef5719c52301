"""Carrying weights over to a network for another number of players."""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np

from zenv.networks.network import Network

Names = Sequence[Hashable]


def transfer(
    source: Network, target: Network, features: tuple[Names, Names], actions: tuple[Names, Names]
) -> int:
    """Copy each weight whose input and output both have. Returns how many were copied.

    `features` and `actions` name those of the source and those of the target. The weights of new
    ones become zero, so that the target begins by playing as the source did.
    """
    copied, networks = 0, (source, target)
    for name, weights in target.weights.items():
        layer, both = name.rpartition(".")[0], (source.weights[name], weights)
        outputs = [
            _labels(len(tensor), network.graph.actions_of.get(layer, ()), names)
            for network, tensor, names in zip(networks, both, actions, strict=True)
        ]
        shared = [_shared_places(*outputs)]
        if weights.ndim == 2:
            inputs = [
                _labels(tensor.shape[1], network.graph.features_of.get(layer, ()), names)
                for network, tensor, names in zip(networks, both, features, strict=True)
            ]
            shared.append(_shared_places(*inputs))
        kept = both[0][np.ix_(*(old for old, _ in shared))]
        weights[...] = 0
        weights[np.ix_(*(new for _, new in shared))] = kept
        copied += kept.size
    return copied


def _labels(count: int, named: Sequence[int] | np.ndarray, names: Names) -> list[Hashable]:
    """The first units have names, and the others are hidden units. A repeat gets a number."""
    labels = [*(names[place] for place in named), *range(count - len(named))]
    seen: Counter[Hashable] = Counter()
    numbered: list[Hashable] = []
    for label in labels:
        numbered.append((label, seen[label]))
        seen[label] += 1
    return numbered


def _shared_places(old: list[Hashable], new: list[Hashable]) -> tuple[list[int], list[int]]:
    places = {label: place for place, label in enumerate(old)}
    shared = [place for place, label in enumerate(new) if label in places]
    return [places[new[place]] for place in shared], shared
