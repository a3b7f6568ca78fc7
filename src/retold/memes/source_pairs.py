"""How many memes each two sources share, and how long after one the other usually has them."""

from typing import NamedTuple

import numpy as np
import polars as pl

from retold.memes.corpus import EARLIEST
from retold.runtime.arrays import Ids, Ints, offsets_of
from retold.runtime.jit import bare_kernel, inline
from retold.runtime.ordering import stable_order

# In a meme, a source is paired with only so many of the next, or n would cost n squared.
_PARTNERS, _CROWD, _PARTNERS_IN_CROWD = 100, 1000, 10


class Holdings(NamedTuple):
    """Each holding's source and time, and the range of holdings that it is paired with."""

    sources: Ids
    opens: Ints
    firsts: Ints
    stops: Ints


class _Tally(NamedTuple):
    """For the source in hand: whom it has `met`, and each partner's memes and range of `lags`."""

    met: Ids
    memes: Ints
    starts: Ints
    ends: Ints
    lags: Ints


@inline
def _median(values: Ints, first: int, stop: int) -> int:
    """Select the upper middle value in place. With an even count, go halfway to the lower."""
    low, high, middle = first, stop - 1, (first + stop) // 2
    while low < high:
        pivot, left, right = values[middle], low, high
        while left <= right:
            while values[np.uint64(left)] < pivot:
                left += 1
            while values[np.uint64(right)] > pivot:
                right -= 1
            if left <= right:
                values[left], values[right] = values[right], values[left]
                left, right = left + 1, right - 1
        low, high = left if right < middle else low, right if middle < left else high
    lower = values[middle] if (stop - first) % 2 else values[first]
    for at in range(first, middle):
        lower = max(lower, values[np.uint64(at)])
    return int((lower + values[middle]) // 2)


@bare_kernel
def _measure(holdings: Holdings, by_source: Ids, offsets: Ints, tally: _Tally, out: Ints) -> int:
    """Write each pair's a, b, memes and median lag, or -1 for none. Count the pairs."""
    sources, opens, firsts, stops = holdings
    met, memes, starts, ends, lags = tally
    pairs = 0
    for source in range(offsets.size - 1):
        partners = used = 0
        for own in by_source[offsets[source] : offsets[source + 1]]:
            for partner in sources[firsts[own] : stops[own]]:
                met[np.uint64(partners)] = partner
                partners += memes[np.uint32(partner)] == 0
                memes[np.uint32(partner)] += 1
        for partner in met[:partners]:
            starts[partner] = ends[partner] = used
            used += memes[partner]
        for own in by_source[offsets[source] : offsets[source + 1]]:
            for other in range(np.uint64(firsts[own]), np.uint64(stops[own])):
                slot = np.uint32(sources[other])
                lags[np.uint64(ends[slot])] = abs(opens[other] - opens[own])
                ends[slot] += min(opens[other], opens[own]) > EARLIEST
        for partner in met[:partners]:
            if partner > source:
                timed = ends[partner] > starts[partner]
                out[0, pairs], out[1, pairs], out[2, pairs] = source, partner, memes[partner]
                out[3, pairs] = _median(lags, starts[partner], ends[partner]) if timed else -1
                pairs += 1
            memes[partner] = 0
    return pairs


def lay_out_holdings(holdings: pl.DataFrame) -> Holdings:
    holdings = holdings.select("meme", "source", "opens").drop_nulls("source")
    memes, sources, opens = (column.to_numpy(writable=True) for column in holdings)
    sizes = np.bincount(memes)
    bounds, places = offsets_of(sizes), np.arange(memes.size)
    reach = np.where(sizes > _CROWD, _PARTNERS_IN_CROWD, _PARTNERS)[memes]
    firsts = np.maximum(bounds[memes], places - reach)
    return Holdings(sources, opens, firsts, np.minimum(bounds[memes + 1], places + reach + 1))


def measure_pairs(held: Holdings, totals: Ints) -> pl.DataFrame:
    """Describe the pairs of each source with later ones. `totals` counts each source's memes."""
    sources = held.sources
    meetings = np.bincount(sources, held.stops - held.firsts).astype(np.int64)
    tally = _Tally(
        np.empty(totals.size + 1, np.int32),
        *np.zeros((3, totals.size), np.int64),
        lags=np.empty(meetings.max(initial=0), np.int64),  # type: ignore[misc]
    )
    out = np.empty((4, np.minimum(meetings, totals.size).sum()), np.int64)
    offsets = offsets_of(np.bincount(sources))
    a, b, shared, lags = out[:, : _measure(held, stable_order(sources), offsets, tally, out)]
    pairs = pl.DataFrame(
        {
            "a": a,
            "b": b,
            "memes": shared,
            "median_lag": pl.Series(lags).replace(-1, None).cast(pl.Duration("us")),
            "overlap": shared / np.sqrt(totals[a] * totals[b]),
        }
    )
    return pairs[stable_order(shared.max(initial=0) - shared, a, b)]


def pair_sources(holdings: pl.DataFrame) -> pl.DataFrame:
    """Count the memes of each pair of sources, a < b. A lag is a length of time, never negative."""
    held = lay_out_holdings(holdings)
    return measure_pairs(held, np.bincount(held.sources))
