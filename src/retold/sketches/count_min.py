"""Count-Min (Cormode and Muthukrishnan, 2005): how often any item came, never too low."""

import math
from typing import Self

import numpy as np

from retold.runtime.arrays import Hashes, Ints
from retold.runtime.jit import bare_kernel
from retold.sketches.base import Estimate, HashSketch, fraction, zeros
from retold.sketches.items import Items, as_column, hash_item, map_hashes
from retold.sketches.slots import spread, spread_blocks


@bare_kernel
def count_slots(counters: Ints, slots: Hashes) -> None:
    for row in range(slots.shape[0]):
        for item in range(slots.shape[1]):
            counters[row, slots[row, item]] += 1


def least_counts(counters: Ints, slots: Hashes) -> Ints:
    return np.asarray(np.take_along_axis(counters, slots.view(np.int64), 1).min(axis=0))


class CountMin(HashSketch):
    """A count is too high by at most `error` times the total, with this confidence."""

    _STATE = ("_total", "_counters")

    def __init__(self, error: float = 0.001, confidence: float = 0.99, *, seed: int = 0) -> None:
        error, confidence = fraction("error", error), fraction("confidence", confidence)
        super().__init__(error=error, confidence=confidence, seed=seed)
        self._shape = (math.ceil(-math.log1p(-confidence)), math.ceil(math.e / error))
        self._counters = zeros(math.prod(self._shape), np.int64)

    def _absorb(self, hashes: Hashes) -> None:
        for slots in spread_blocks(hashes, *self._shape):
            count_slots(self._counters.reshape(self._shape), slots)

    def _merge(self, other: Self) -> None:
        self._counters += other._counters

    def _is_sound(self) -> bool:
        return bool(0 <= self._counters.min() <= self._counters.max() <= self._total)

    def _counts(self, hashes: Hashes) -> Ints:
        return least_counts(self._counters.reshape(self._shape), spread(hashes, *self._shape))

    @property
    def bound(self) -> int:
        """How far too high a count may now be."""
        return int(self.settings["error"] * self.total)

    def count(self, item: object) -> Estimate:
        self._settle()
        count = int(self._counts(hash_item(item, self._seed))[0])
        return Estimate(count, max(count - self.bound, 0), count)

    def counts(self, items: Items) -> Ints:
        self._settle()
        return np.concatenate(map_hashes(self._counts, as_column(items), self._seed))
