"""Count times in calendar periods."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from retold.runtime.arrays import Array
from retold.web.catalog import Record

_MOST_BARS = 90
_FEWEST_BARS = 12
_FEWEST_TICKS, _MOST_TICKS = 3, 6
_FIRST_MOMENT, _ROUND_LENGTHS = "0000-01-01 00:00", (4, 7, 10, 13)


class _Period(NamedTuple):
    name: str
    unit: Literal["m", "h", "D", "M", "Y"]
    size: int


_PERIODS = [
    _Period("minute", "m", 1),
    *(_Period(f"{size} minutes", "m", size) for size in (5, 15)),
    _Period("hour", "h", 1),
    *(_Period(f"{size} hours", "h", size) for size in (3, 6)),
    _Period("day", "D", 1),
    *(_Period(f"{size} days", "D", size) for size in (3, 7)),
    _Period("month", "M", 1),
    _Period("quarter", "M", 3),
    _Period("year", "Y", 1),
    *(_Period(f"{size} years", "Y", size) for size in (5, 10, 100, 10_000)),
]


def _edges(first: int, last: int, grain: int) -> tuple[_Period, Array]:
    """The finest periods that fit a chart, and are no finer than the times are known."""
    for period in _PERIODS:
        dtype = f"datetime64[{period.unit}]"
        shift = 1970 if period.unit == "Y" else 0  # Decades start at years that end in 0.
        ends = np.array([first, last], "datetime64[us]").astype(dtype).astype(np.int64)
        low, high = ((ends + shift) // period.size).tolist()
        if high - low < _MOST_BARS:
            steps = np.arange(low, max(high + 1, low + _FEWEST_BARS) + 1)
            edges = (steps * period.size - shift).astype(dtype)
            if np.diff(edges.astype("datetime64[us]")).astype(np.int64).max() >= grain:
                break
    return period, edges


def _main_run(times: Array) -> tuple[int, int]:
    """The span of the times, without a few stragglers that would squeeze the rest into one bar."""
    first, low, high, last = np.quantile(times, [0, 0.05, 0.95, 1], method="nearest").tolist()
    near = times[(times >= low - (high - low) // 2) & (times <= high + (high - low) // 2)]
    squeezed = 0 < 5 * (high - low) < last - first
    return (int(near.min()), int(near.max())) if squeezed else (first, last)


def ticks(starts: Sequence[str]) -> list[tuple[int, str]]:
    """A few bars to name: if there are enough, those that begin a year, month, day or hour."""
    names = [start.replace("T", " ") for start in starts]
    for length in _ROUND_LENGTHS:
        chosen = [
            (at, name if length == _ROUND_LENGTHS[-1] else name[:length])
            for at, name in enumerate(names)
            if name[length:] and _FIRST_MOMENT[length:].startswith(name[length:])
        ]
        if len(chosen) >= _FEWEST_TICKS:
            return chosen[:: -(-len(chosen) // _MOST_TICKS)]
    return list(enumerate(names))[:: max(-(-len(names) // _MOST_TICKS), 2)]


def count_over_time(series: Sequence[Array], grain: int, *, zoom: bool = False) -> Record | None:
    """Give bars with a count for each series of microseconds, or None if all are empty.

    With `zoom`, a few times may fall `outside` the bars.
    """
    dated = [times for times in series if times.size]
    if not dated:
        return None
    every = np.concatenate(dated)
    first, last = _main_run(every) if zoom else (every.min(), every.max())
    period, edges = _edges(first, last, grain)
    bounds = edges.astype("datetime64[us]").astype(np.int64)
    counts = np.stack([np.histogram(times, bounds)[0] for times in series], axis=1)
    shown = edges.astype("datetime64[m]") if period.unit == "h" else edges
    labels = [label.replace("T", " ") for label in np.datetime_as_string(shown)]
    bars = zip(labels, counts.tolist(), strict=False)
    return {
        "period": period.name,
        "bars": [{"start": at, "counts": row} for at, row in bars],
        "outside": every.size - int(counts.sum()),
    }
