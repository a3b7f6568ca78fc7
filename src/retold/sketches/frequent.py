"""The frequent items of a stream, with counts whose bounds always hold."""

import math
from collections.abc import Callable
from typing import ClassVar, NamedTuple, Self

import numpy as np
import polars as pl

from retold.runtime.arrays import Array, Ints
from retold.runtime.errors import require_range
from retold.sketches.base import Estimate, Sketch, fraction
from retold.sketches.counters import COUNTER, keep_above, lossy_counting, misra_gries, space_saving
from retold.sketches.items import Item, as_item, hash_column, hash_item

_BATCH = 1 << 20
_LEAST_ERROR = 1e-7


class Frequent(NamedTuple):
    """An item that came at least `low` and at most `high` times."""

    item: Item
    low: int
    high: int


class _Frequent(Sketch):
    _STATE = ("_total", "_floor", "_items", "_keys", "_counts", "_errors")
    _KERNEL: ClassVar[Callable[..., tuple[int, int]]]

    def __init__(self, error: float = 0.001, *, seed: int = 0) -> None:
        """Every count is within `error` times the total."""
        error = fraction("error", error, _LEAST_ERROR)
        super().__init__(error=error, seed=seed)
        self._k = math.ceil(round(1 / error, 6))
        self._floor = 0
        self._items: list[Item] = []
        self._keys = np.empty(0, np.uint64)
        self._counts, self._errors = np.empty(0, np.int64), np.empty(0, np.int64)

    def _most_counters(self) -> float:
        return self._k

    def _take(self, column: pl.Series) -> None:
        for start in range(0, len(column), _BATCH):
            batch, size = column.slice(start, _BATCH), self._keys.size
            counters = np.empty(int(min(size + len(batch), self._most_counters())), COUNTER)
            held = counters[:size]
            held["key"], held["count"], held["error"] = self._keys, self._counts, self._errors
            held["label"] = ~np.arange(size)
            busiest = min(counters.size, size + self._k)
            heads = np.empty(2 << busiest.bit_length(), np.int32)
            keep_above(counters, heads, size, -1)
            hashes = hash_column(batch, self._seed)
            size, self._floor = type(self)._KERNEL(
                counters, heads, size, self._floor, hashes, self._k, self._total + start
            )
            self._keep(counters[:size], batch)

    def _keep(self, counters: Array, batch: pl.Series) -> None:
        labels = counters["label"]
        new = iter(batch.gather(labels[labels >= 0]).to_list())
        self._items = [next(new) if at >= 0 else self._items[~at] for at in labels.tolist()]
        self._keys, self._counts, self._errors = (
            counters[name].copy() for name in ("key", "count", "error")
        )

    def _merge(self, other: Self) -> None:
        keys, first, places = np.unique(
            np.concatenate([self._keys, other._keys]), return_index=True, return_inverse=True
        )
        floor = self._floor + other._floor
        counts, errors = np.zeros(keys.size, np.int64), np.full(keys.size, floor)
        for side, at in zip((self, other), np.split(places, [self._keys.size]), strict=True):
            counts[at] += side._counts
            errors[at] += side._errors - side._floor
        ceilings = counts + errors
        if keys.size > (most := self._most_counters()):
            floor = max(floor, int(np.sort(ceilings)[-int(most) - 1]))
        kept, items = ceilings > floor, self._items + other._items
        self._items = [items[at] for at in first[kept].tolist()]
        self._keys, self._counts, self._errors = keys[kept], counts[kept], errors[kept]
        self._floor = floor

    def _is_sound(self) -> bool:
        self._items = [as_item(item) for item in self._items]
        size = np.unique(self._keys).size
        return (
            len(self._items) == self._keys.size == self._counts.size == self._errors.size == size
            and size <= self._most_counters()
            and 0 <= self._floor <= self._total
            and bool(((self._errors >= 0) & (self._errors <= self._floor)).all())
            and bool(((self._counts > 0) & (self._counts <= self._total - self._errors)).all())
        )

    def _ceilings(self) -> Ints:
        self._settle()
        return self._counts + self._errors

    @property
    def bound(self) -> int:
        """No count is off by more, and no item that came more often is missing."""
        self._settle()
        return self._floor

    def count(self, item: object) -> Estimate:
        ceilings = self._ceilings()
        for at in np.flatnonzero(self._keys == hash_item(item, self._seed)):
            return Estimate(int(self._counts[at]), int(self._counts[at]), int(ceilings[at]))
        return Estimate(0, 0, self._floor)

    def top(self, limit: int | None = None) -> list[Frequent]:
        """The items that have counters, the most frequent first."""
        require_range("limit", limit or 0, 0)
        ceilings = self._ceilings()
        return [
            Frequent(self._items[at], int(self._counts[at]), int(ceilings[at]))
            for at in np.lexsort((-self._counts, -ceilings))[:limit].tolist()
        ]


class MisraGries(_Frequent):
    """Keeps fewer than k = 1 / error counters (Misra and Gries, 1982)."""

    _KERNEL = misra_gries

    def _most_counters(self) -> float:
        return max(self._k - 1, 1)


class LossyCounting(_Frequent):
    """Drops rare items after every 1 / error of the stream (Manku and Motwani, 2002)."""

    _KERNEL = lossy_counting

    def _most_counters(self) -> float:
        return math.inf


class SpaceSaving(_Frequent):
    """A new item takes over the least of 1 / error counters (Metwally and others, 2005)."""

    _KERNEL = space_saving
