"""An inverted index that gives the likely neighbours of a sparse vector, or all that are possible.

A vector's `rest` at a feature is its length from that feature on, rarest first. Whatever two
vectors gain from a feature on is at most the product of their rests there. So a search that reads
only the postings whose product reaches a cut, and sums what it reads, misses less than the cut.
Each list is sorted by falling rest, so those postings are a prefix of it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from retold.knn.totals import Totals, collect_all, collect_listed, new_totals, take_highest
from retold.measures.sparse import UNIT, Vectors
from retold.runtime.arrays import Array, Floats, Hashes, Ids, Ints
from retold.runtime.jit import bare_kernel, inline, kernel
from retold.runtime.prefetch import prefetch

NO_LIMIT = 1 << 40

# A posting is 64 bits: rest, weight, row. Both figures are rounded up, so that bounds hold.
_LEVELS = 256
_REST_SHIFT = np.uint64(48)
_WEIGHT_SHIFT = np.uint64(32)
_COARSE = np.uint64(16)
_PRECISION = np.uint64(15)
_FULL = np.uint64(0xFFFF)
# Scanning this many rows' totals costs as much as going back to one posting's.
_ROWS_FOR_A_POSTING = 24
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


class _Room(NamedTuple):
    """Working space for one query at a time, and then the results of a batch."""

    totals: Totals
    rests: Floats
    stops: Ints
    tally: Ints
    counts: Ids
    found: Ids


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
    tally[:] = 0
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
def _add_list(entries: Hashes, least: np.uint64, weight: np.uint64, by_row: Array) -> int:
    """Add a list's postings, as far as they reach least, to their rows' totals. Say how far."""
    for at in range(entries.size):
        entry = entries[at]
        if entry < least:
            return at
        prefetch(by_row, np.uint32(entries[min(at + 24, entries.size - 1)]))
        gain = (weight * np.uint16(entry >> _WEIGHT_SHIFT) >> _PRECISION) + np.uint64(1)
        by_row[np.uint32(entry)] = min(by_row[np.uint32(entry)] + gain, _FULL)
    return entries.size


@bare_kernel
def _gather(
    vectors: Vectors, postings: Postings, rows: Ids, floors: Floats, limits: Limits, room: _Room
) -> tuple[int, int]:
    """Find candidates for as many rows as fit a batch. Give the numbers of rows and candidates."""
    offsets, features, weights, _ = vectors
    starts, entries, _ = postings
    totals, rests, stops, tally, counts, found = room
    done = given = 0
    while done < rows.size and given < _BATCH:
        first, last = offsets[rows[done]], offsets[rows[done] + 1]
        lists = features[first:last]
        _measure_rests(weights[first:last], rests)
        cut = max(floors[done] - _EVIDENCE, floors[done] / 2)
        if limits.postings < NO_LIMIT:
            cut = max(cut, _affordable_cut(postings, lists, rests, limits.postings, tally))

        opened = read = 0
        # Where very many rows tie, no cut keeps to the budget.
        while opened < lists.size and read < 2 * limits.postings:
            level = np.ceil(cut / rests[opened] * (_LEVELS - 1))
            if level > _LEVELS:
                break
            for line in range(4):
                prefetch(entries, starts[lists[min(opened + 2, lists.size - 1)]] + 8 * line)
            start = starts[lists[opened]]
            stop = min(starts[lists[opened] + 1], start + limits.postings)
            least, weight = np.uint64(level) << _REST_SHIFT, _coarse(weights[first + opened])
            stops[opened] = start + _add_list(entries[start:stop], least, weight, totals.by_row)
            read += stops[opened] - start
            opened += 1

        totals.by_row[rows[done]] = 0
        needed = max(1, int((floors[done] - cut - _MARGIN) * (1 << _PRECISION)))
        held = 0
        if read * _ROWS_FOR_A_POSTING > offsets.size:
            held = collect_all(totals, needed, limits.candidates)
        else:
            for at in range(opened):
                held = collect_listed(totals, entries[starts[lists[at]] : stops[at]], needed, held)
        counts[done] = take_highest(totals, held, limits.candidates, found[given:])
        given += counts[done]
        done += 1
    return done, given


def candidates(
    vectors: Vectors, postings: Postings, rows: Ids, floors: Floats, limits: Limits
) -> Iterator[tuple[Ids, Ids]]:
    """Give pairs in batches. With no limits, they hold all whose cosine reaches a row's floor."""
    longest = (vectors.offsets[rows + 1] - vectors.offsets[rows]).max(initial=0)
    room = _Room(
        new_totals(vectors.offsets.size),
        np.empty(longest),
        np.empty(longest, np.int64),
        np.empty(_LEVELS + 1, np.int64),
        np.empty(rows.size, np.int32),
        np.empty(_BATCH + vectors.offsets.size, np.int32),
    )
    while rows.size:
        done, given = _gather(vectors, postings, rows, floors, limits, room)
        yield np.repeat(rows[:done], room.counts[:done]), room.found[:given].copy()
        rows, floors = rows[done:], floors[done:]
