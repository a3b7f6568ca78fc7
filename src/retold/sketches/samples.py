"""Samples of a stream: a fixed share of its keys, or a fixed number of its items."""

import math
from collections.abc import Callable
from typing import Any, Self

import numpy as np
import polars as pl

from retold.runtime.arrays import Bools, Hashes
from retold.runtime.errors import require_range
from retold.sketches.base import DEVIATIONS, Estimate, Sketch, fraction, whole
from retold.sketches.items import Item, Items, as_column, as_item, hash_column, hash_item

# By Hoeffding's inequality, a share in a sample of n is within sqrt(this / n), 99 times in 100.
_HOEFFDING = math.log(2 / 0.01) / 2


class KeySample(Sketch):
    """Keeps a share of all keys, with every repeat. A key is in or out on every machine."""

    _STATE = ("_total", "_items")

    def __init__(self, share: float, *, seed: int = 0) -> None:
        require_range("share", share, 1e-15, 1)
        super().__init__(share=float(share), seed=seed)
        self._highest = np.uint64(int(share * 2.0**64) - 1)
        self._items: list[Item] = []

    @classmethod
    def for_error(cls, error: float, keys: int, *, seed: int = 0) -> Self:
        """Count about so many distinct keys with this relative standard error."""
        return cls(1 / (1 + fraction("error", error) ** 2 * whole("keys", keys, 1)), seed=seed)

    def keeps(self, keys: Items) -> Bools:
        """Which keys are in the sample, to filter a table by. It adds nothing."""
        return hash_column(as_column(keys), self._seed) <= self._highest

    def __contains__(self, key: object) -> bool:
        return bool(hash_item(key, self._seed)[0] <= self._highest)

    def _take(self, column: pl.Series) -> None:
        self._items += column.filter(self.keeps(column)).to_list()

    def _merge(self, other: Self) -> None:
        self._items += other._items

    def _is_sound(self) -> bool:
        return len([as_item(item) for item in self._items]) <= self._total

    def sample(self) -> list[Item]:
        self._settle()
        return list(self._items)

    def count(self) -> Estimate:
        """The stream's distinct keys, with a range that holds 99 times in 100."""
        kept, share = len(set(self.sample())), self.settings["share"]
        slack = DEVIATIONS**2 * (1 - share) / 2  # This is the score interval of a binomial.
        margin = math.sqrt(slack * (slack + 2 * kept))
        low, high = (kept + slack - margin) / share, (kept + slack + margin) / share
        counts = (round(kept / share), max(math.floor(low), kept), math.ceil(high))
        return Estimate(*(min(count, self._total) for count in counts))


class Reservoir(Sketch):
    """Keeps `size` items, each as likely as any other: those with the lowest random tickets."""

    _STATE = ("_total", "_items", "_tickets")

    def __init__(self, size: int, *, seed: int = 0) -> None:
        self._size = whole("size", size, 1)
        super().__init__(size=self._size, seed=seed)
        self._items: list[Item] = []
        self._tickets = np.empty(0, np.uint64)

    @classmethod
    def for_error(cls, error: float, *, seed: int = 0) -> Self:
        """Large enough for `share` to be within this error."""
        return cls(math.ceil(_HOEFFDING / fraction("error", error, 1e-6) ** 2), seed=seed)

    def _lowest(self, tickets: Hashes) -> Any:
        """Where the winning tickets are, in order of arrival."""
        if tickets.size <= self._size:
            return np.arange(tickets.size)
        return np.sort(np.argpartition(tickets, self._size)[: self._size])

    def _enter(self, tickets: Hashes, items: list[Item]) -> None:
        tickets, items = np.concatenate([self._tickets, tickets]), self._items + items
        winners = self._lowest(tickets)
        self._tickets, self._items = tickets[winners], [items[at] for at in winners.tolist()]

    def _take(self, column: pl.Series) -> None:
        # With the item in its ticket, two streams do not pick the same positions.
        places = pl.int_range(self._total, self._total + len(column), eager=True)
        tickets = hash_column(places, self._seed + 1) + hash_column(column, self._seed)
        winners = self._lowest(tickets)
        self._enter(tickets[winners], column.gather(winners).to_list())

    def _merge(self, other: Self) -> None:
        self._enter(other._tickets, other._items)

    def _is_sound(self) -> bool:
        size = len([as_item(item) for item in self._items])
        return size == self._tickets.size == min(self._size, self._total)

    def sample(self) -> list[Item]:
        """The kept items, in order of arrival."""
        self._settle()
        return list(self._items)

    def share(self, test: Callable[[Any], object]) -> Estimate:
        """The share of the stream that passes a test, with a range that holds 99 times in 100."""
        if not (sample := self.sample()):
            return Estimate(0.0, 0.0, 1.0)
        share = sum(bool(test(item)) for item in sample) / len(sample)
        margin = math.sqrt(_HOEFFDING / len(sample)) if len(sample) < self._total else 0.0
        return Estimate(share, max(share - margin, 0.0), min(share + margin, 1.0))
