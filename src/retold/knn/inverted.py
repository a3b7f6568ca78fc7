"""An inverted index that gives the likely neighbours of a sparse vector, or all that are possible.

A vector's `rest` at a feature is its length from that feature on, rarest first. Whatever two
vectors gain from a feature on is at most the product of their rests there. So a search that reads
only the postings whose product reaches a cut, and sums what it reads, misses less than the cut.
Each list is sorted by falling rest, so those postings are a prefix of it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from retold.measures.sparse import UNIT, Vectors
from retold.runtime.arrays import Array, Floats, Hashes, Ids, Ints
from retold.runtime.jit import inline, kernel
from retold.runtime.prefetch import prefetch

NO_LIMIT = 1 << 40

# A posting is 64 bits: rest, weight, row. Both figures are rounded up, so that bounds hold.
_LEVELS = 256
_REST_SHIFT = np.uint64(48)
_WEIGHT_SHIFT = np.uint64(32)
_COARSE = np.uint64(16)
_SUM_OF_ONE = 2.0**30
_BIN_SHIFT = np.uint64(21)
_BINS = 2048
_SAMPLES = 4
# A candidate must sum to this, or half its floor. Less means fewer postings, but more to verify.
_EVIDENCE = 0.11
_MARGIN = 1e-6
_BATCH = 1 << 18


class Postings(NamedTuple):
    offsets: Ints
    entries: Hashes
    # The postings that an indexed row would read, on average, with no cut.
    work: float


class Limits(NamedTuple):
    """For each query: about how many postings to read, and how many candidates to give."""

    postings: int = NO_LIMIT
    candidates: int = NO_LIMIT


@inline
def _coarse(weight: int) -> np.uint64:
    return (np.uint64(weight) >> _COARSE) + np.uint64(1)


@inline
def _measure_rests(weights: Array, rests: Floats) -> None:
    squares = 0.0
    for at in range(weights.size - 1, -1, -1):
        squares += (weights[at] * UNIT) ** 2
        rests[at] = min(np.sqrt(squares), 1.0)


@kernel
def invert(vectors: Vectors, rows: Ids) -> Postings:
    """Index some rows, with a counting sort by rest and then one by feature."""
    offsets, features, weights, dimensions = vectors
    longest = total = 0
    for row in rows:
        longest = max(longest, offsets[row + 1] - offsets[row])
        total += offsets[row + 1] - offsets[row]
    rests = np.empty(longest)
    by_level = np.zeros(_LEVELS + 2, np.int64)
    starts = np.zeros(dimensions + 2, np.int64)
    staged, staged_features = np.empty(total, np.uint64), np.empty(total, np.uint32)
    for placing in range(2):
        for row in rows:
            first, last = offsets[row], offsets[row + 1]
            _measure_rests(weights[first:last], rests)
            for at in range(first, last):
                level = int(rests[at - first] * (_LEVELS - 1)) + 1
                if placing:
                    slot = by_level[_LEVELS - level]
                    by_level[_LEVELS - level] += 1
                    figures = np.uint64(level) << _REST_SHIFT
                    staged[slot] = figures | _coarse(weights[at]) << _WEIGHT_SHIFT | np.uint64(row)
                    staged_features[slot] = features[at]
                else:
                    by_level[_LEVELS - level + 1] += 1
                    starts[features[at] + 2] += 1
        for level in range(_LEVELS):
            by_level[level + 1] += by_level[level]
    work = 0.0
    for feature in range(dimensions):
        work += starts[feature + 2] ** 2 / rows.size
        starts[feature + 2] += starts[feature + 1]
    entries = np.empty(total, np.uint64)
    for at in range(total):
        entries[starts[staged_features[at] + 1]] = staged[at]
        starts[staged_features[at] + 1] += 1
    return Postings(starts, entries, work)


@inline
def _affordable_cut(
    postings: Postings, features: Array, rests: Floats, budget: int, tally: Ints
) -> float:
    """Estimate the cut that reads a budget of postings, from a few samples of each list."""
    starts, entries, _ = postings
    tally[: _LEVELS + 1] = 0
    for at in range(features.size):
        start = starts[features[at]]
        length = starts[features[at] + 1] - start
        for sample in range(_SAMPLES if length else 0):
            entry = entries[start + length * (2 * sample + 1) // (2 * _SAMPLES)]
            tally[int(rests[at] * (entry >> _REST_SHIFT))] += length
    read = 0
    for level in range(_LEVELS, 0, -1):
        read += tally[level]
        if read > budget * _SAMPLES:
            return min(level / (_LEVELS - 1), 1 - _MARGIN)
    return 0.0


@inline
def _add_list(
    entries: Hashes, least: np.uint64, weight: np.uint64, sums: Array, seen: Array, met: int
) -> int:
    """Add a list's postings to their rows' sums, and note each row when it is first met."""
    count = np.uint64(met)
    for at in range(entries.size):
        entry = entries[at]
        if entry < least:
            break
        row = np.uint32(entry)
        before = sums[row]
        sums[row] = before + weight * np.uint16(entry >> _WEIGHT_SHIFT)
        seen[count] = row
        count += np.uint64(before == 0)
    return int(np.int64(count))


@inline
def _take_best(sums: Array, seen: Array, least: int, most: int, tally: Ints, out: Ids) -> int:
    """Clear the sums, and give those rows that reach least: the highest, if there are too many."""
    tally[:] = 0
    bar = np.uint64(least)
    kept = above = lowest = 0
    for at in range(seen.size):
        row = seen[at]
        total = np.uint64(sums[row])
        if total < bar:
            sums[row] = 0
            continue
        seen[kept] = row
        kept += 1
        tally[total >> _BIN_SHIFT] += 1
        above += 1
        while above - tally[lowest] >= most:
            above -= tally[lowest]
            lowest += 1
            bar = max(bar, np.uint64(lowest) << _BIN_SHIFT)
    room_in_lowest = most - (above - tally[lowest])
    given = 0
    for row in seen[:kept]:
        level = np.int64(sums[row] >> _BIN_SHIFT)
        sums[row] = 0
        if level > lowest or (level == lowest and room_in_lowest > 0):
            room_in_lowest -= level == lowest
            out[given] = row
            given += 1
    return given


@kernel
def _gather(
    vectors: Vectors, postings: Postings, rows: Ids, floors: Floats, limits: Limits, found: Ids
) -> tuple[Ids, Ids]:
    """Give candidates, and how many of them each row has, for as many rows as fit a batch."""
    offsets, features, weights, _ = vectors
    starts, entries, _ = postings
    sums = np.zeros(offsets.size, np.uint32)
    seen = np.empty(offsets.size, np.uint32)
    tally = np.empty(_BINS, np.int64)
    counts = np.empty(rows.size, np.int32)
    done = total = 0
    while done < rows.size and total < _BATCH:
        first, last = offsets[rows[done]], offsets[rows[done] + 1]
        rests = np.empty(last - first)
        _measure_rests(weights[first:last], rests)
        cut = max(floors[done] - _EVIDENCE, floors[done] / 2)
        if limits.postings < NO_LIMIT:
            cut = max(
                cut, _affordable_cut(postings, features[first:last], rests, limits.postings, tally)
            )
        met = 0
        for at in range(first, last):
            level = np.ceil(cut / rests[at - first] * (_LEVELS - 1))
            # Where very many rows tie, no cut keeps to the budget.
            if level > _LEVELS or met >= 2 * limits.postings:
                break
            for line in range(4):
                prefetch(entries, starts[features[min(at + 2, last - 1)]] + 8 * line)
            start = starts[features[at]]
            stop = min(starts[features[at] + 1], start + limits.postings)
            least = np.uint64(level) << _REST_SHIFT
            met = _add_list(entries[start:stop], least, _coarse(weights[at]), sums, seen, met)
        sums[rows[done]] = 0
        least_sum = max(1, int((floors[done] - cut - _MARGIN) * _SUM_OF_ONE))
        counts[done] = _take_best(
            sums, seen[:met], least_sum, limits.candidates, tally, found[total:]
        )
        total += counts[done]
        done += 1
    return counts[:done], found[:total]


def candidates(
    vectors: Vectors, postings: Postings, rows: Ids, floors: Floats, limits: Limits
) -> Iterator[tuple[Ids, Ids]]:
    """Give pairs in batches. With no limits, they hold all whose cosine reaches a row's floor."""
    while rows.size:
        room = np.empty(_BATCH + vectors.offsets.size, np.int32)
        counts, found = _gather(vectors, postings, rows, floors, limits, room)
        yield np.repeat(rows[: counts.size], counts), found
        rows, floors = rows[counts.size :], floors[counts.size :]
