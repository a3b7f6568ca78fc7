"""DGIM (Datar, Gionis, Indyk and Motwani, 2002): the ones in a sliding window."""

import math
from datetime import datetime, timedelta
from typing import Any, Self

import numpy as np
import polars as pl

from retold.runtime.arrays import Ints
from retold.runtime.errors import InputError
from retold.runtime.jit import bare_kernel
from retold.sketches.base import Estimate, Stored, fraction, whole
from retold.sketches.items import Items, as_series

_LEVELS = 62
_LIMIT = 2**61


@bare_kernel
def _add_ones(ends: Ints, made: Ints, gone: Ints, times: Ints, window: int) -> None:
    """Level l is a ring of the end times of its buckets, which hold 2**l ones each."""
    ring, top = ends.shape[1], _LEVELS - 1
    for time in times:
        while top > 0 or gone[0] < made[0]:
            if gone[top] == made[top]:
                top -= 1
            elif ends[top, gone[top] % ring] <= time - window:
                gone[top] += 1
            else:
                break
        end = time
        for level in range(_LEVELS):
            ends[level, made[level] % ring] = end
            made[level] += 1
            top = max(top, level)
            if made[level] - gone[level] < ring:
                break
            end = ends[level, (gone[level] + 1) % ring]
            gone[level] += 2


def _ticks(span: int | timedelta) -> int:
    return span // timedelta(microseconds=1) if isinstance(span, timedelta) else span


class DGIM(Stored):
    """Counts the ones among the last `window` positions, or within `window` of the last time.

    Times are integers in any unit, or datetimes if the window is a timedelta.
    """

    _STATE = ("_now", "_started", "_ends", "_made", "_gone")

    def __init__(
        self, window: int | timedelta, error: float = 0.05, *, dated: bool = False
    ) -> None:
        dated = bool(dated) or isinstance(window, timedelta)
        self._window = whole("window", _ticks(window), 1, _LIMIT)
        super().__init__(window=self._window, error=fraction("error", error, 1e-5), dated=dated)
        self._ring = math.ceil(0.5 / error) + 2
        self._now, self._started = 0, False
        self._ends = np.zeros(_LEVELS * self._ring, np.int64)
        self._made, self._gone = np.zeros(_LEVELS, np.int64), np.zeros(_LEVELS, np.int64)

    def _settle(self) -> None:
        """Nothing is held back, so that a time out of order is refused at once."""

    def _is_sound(self) -> bool:
        held = self._made - self._gone
        counted = (self._gone >= 0) & (self._made >= 0) & (self._made < _LIMIT)
        return bool((counted & (held >= 0) & (held < self._ring)).all()) and abs(self._now) < _LIMIT

    def _read_times(self, times: Items) -> Ints:
        wanted = "datetimes" if self.settings["dated"] else "integers"
        column = as_series(times, f"Give {wanted}.")
        if self.settings["dated"] and column.dtype in (pl.Datetime, pl.Date):
            return column.dt.epoch("us").to_numpy()
        if len(column) and (self.settings["dated"] or not column.dtype.is_integer()):
            raise InputError(f"The times of this window must be {wanted}, not {column.dtype}.")
        ticks = column.cast(pl.Int64, strict=False).fill_null(_LIMIT).to_numpy()
        if ((ticks >= _LIMIT) | (ticks <= -_LIMIT)).any():
            raise InputError("A time is past 2**61. Use a coarser unit.")
        return ticks

    def add(self, bit: Any, time: int | datetime | None = None) -> None:
        self.update([bit], None if time is None else [time])

    def update(self, bits: Items, times: Items | None = None) -> Self:
        """Add bits at the next positions, or at these times, which must never go back."""
        column = as_series(bits, "Give booleans, or 0 and 1.")
        ones = column.to_numpy()
        if ones.size and (ones.dtype.kind not in "biu" or ones.min() < 0 or ones.max() > 1):
            raise InputError("DGIM counts bits. Give booleans, or 0 and 1.")
        if times is None and self.settings["dated"]:
            raise InputError("This window is a length of time. Give each bit its time.")
        ticks = self._now + 1 + np.arange(ones.size) if times is None else self._read_times(times)
        if ticks.size != ones.size:
            raise InputError(f"There are {ones.size:,} bits and {ticks.size:,} times. Match them.")
        if (np.diff(ticks, prepend=self._now if self._started else -_LIMIT) < 0).any():
            raise InputError("The times go back. Sort the bits by time.")
        if ticks.size:
            ends = self._ends.reshape(_LEVELS, self._ring)
            _add_ones(ends, self._made, self._gone, ticks[ones.astype(bool)], self._window)
            self._now, self._started = int(ticks[-1]), True
        return self

    def buckets(self, last: int | timedelta | None = None) -> list[tuple[int, int]]:
        """The size and end of each bucket that ends in the window, the oldest first."""
        span = self._window if last is None else whole("last", _ticks(last), 1, self._window)
        ends = self._ends.reshape(_LEVELS, self._ring)
        return [
            (1 << level, end)
            for level in reversed(range(_LEVELS))
            for at in range(self._gone[level], self._made[level])
            if (end := int(ends[level, at % self._ring])) > self._now - span
        ]

    def count(self, last: int | timedelta | None = None) -> Estimate:
        """The ones in the window, or in its last part. Only the oldest bucket is in doubt."""
        sizes = [size for size, _ in self.buckets(last)]
        high = sum(sizes)
        low = high - sizes[0] + 1 if sizes else 0
        return Estimate((low + high) / 2, low, high)
