"""Candidate pairs by locality-sensitive hashing, at a bounded cost for each row.

A bucket takes its first rows only. Later ones meet those, and then move on to a bucket whose key
is a band longer, as in an LSH forest (Bawa, Condie and Ganesan, 2005). So a row always meets the
earliest rows that are like it, however many came since.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from retold.knn.bands import Sketches, sketch
from retold.knn.search import Edges, Search
from retold.measures.cosine import Cosine
from retold.measures.jaccard import Jaccard
from retold.runtime.arrays import Array, Ids
from retold.runtime.bits import mix, popcount
from retold.runtime.jit import kernel
from retold.runtime.prefetch import prefetch
from retold.runtime.threads import run_tasks
from retold.runtime.waves import stream_tasks

_BUCKET = 32
_DEPTH = 6
_NONE = -1
_BLOCK_ROWS = 512
_AHEAD = 16


class _Chains(NamedTuple):
    """From position p in `rows`, following links[band] visits every row that p meets there."""

    rows: Ids
    links: Ids
    targets: int


class Share(NamedTuple):
    """One of several searches, each of which takes the buckets whose keys fall to it."""

    part: int = 0
    parts: int = 1


_ALL_BUCKETS = Share()


@kernel
def part_of(key: Any, parts: int) -> Any:
    return key * np.uint64(parts) >> np.uint64(32)


def sketched_measure(search: Search) -> Jaccard | Cosine:
    measure = search.measure
    return measure if isinstance(measure, Jaccard | Cosine) else Jaccard(search.texts)


def lsh_pairs(search: Search, threshold: float) -> Iterator[Edges]:
    """Give scored pairs, among which are nearly all that reach the threshold.

    For a measure without shingles, the threshold is a Jaccard similarity of character 3-grams.
    """
    sketches = sketch(sketched_measure(search), threshold, search.seed)
    rows = np.arange(len(search.texts), dtype=np.int32)
    first = search.first_target
    for edges in banded_pairs(
        sketches, rows[first:], rows[:first] if first else None, search.score
    ):
        yield edges
        if not first and not search.mutual:
            yield search.score(edges.b, edges.a)


def banded_pairs[R](
    sketches: Sketches,
    targets: Ids,
    queries: Ids | None,
    verify: Callable[[Ids, Ids], R],
    share: Share = _ALL_BUCKETS,
) -> Iterator[R]:
    """Verify each query's candidates. Without queries, each target looks among earlier ones."""
    rows = targets if queries is None else np.concatenate([targets, queries])
    links = np.empty((len(sketches.keys), rows.size), np.int32)
    chains = _Chains(rows, links, targets.size)
    run_tasks(lambda band: _link(sketches, chains, band, share), range(len(links)))

    def work(start: int) -> R:
        counts, found = _meet(sketches, chains, start, min(start + _BLOCK_ROWS, rows.size))
        return verify(np.repeat(rows[start : start + _BLOCK_ROWS], counts), found)

    starts = range(0 if queries is None else targets.size, rows.size, _BLOCK_ROWS)
    return stream_tasks(work, starts, "Verifying candidates")


@kernel
def _link(sketches: Sketches, chains: _Chains, band: int, share: Share) -> None:
    """Link each row to the latest on its path. A slot is a key, a count and a latest position."""
    keys, _, slack = sketches
    rows, links, targets = chains
    slots = 2
    while slots < 2 * targets:
        slots *= 2
    mask = np.uint64(slots - 1)
    table = np.zeros((slots, 3), np.uint32)
    for position in range(rows.size):
        ahead = rows[min(position + _AHEAD, rows.size - 1)]
        prefetch(table, 3 * np.int64(keys[band, ahead] & mask))
        row = rows[position]
        key = keys[band, row]
        latest = _NONE
        taken = slack[row] >= 0 and part_of(key, share.parts) == np.uint64(share.part)
        for depth in range(1, _DEPTH + 1 if taken else 0):
            slot = key & mask
            while table[slot, 1] != 0 and table[slot, 0] != key:
                slot = (slot + np.uint64(1)) & mask
            if table[slot, 1] != 0:
                latest = int(np.int64(table[slot, 2]))
            if table[slot, 1] < _BUCKET:
                if position < targets:
                    table[slot, 0] = key
                    table[slot, 1] += 1
                    table[slot, 2] = position
                break
            further = keys[(band + depth) % keys.shape[0], row]
            key = np.uint32(mix(np.uint64(key) << np.uint64(32) | further))
        links[band, position] = latest


@kernel
def _meet(sketches: Sketches, chains: _Chains, start: int, stop: int) -> tuple[Array, Ids]:
    """Give the candidates of some positions, each once, and how many each position has."""
    _, bits, slack = sketches
    rows, links, targets = chains
    bands, width = links.shape
    most = bands * _BUCKET * _DEPTH
    flat = links.reshape(bands * width)
    queue = np.empty(most + bands + 1, np.uint64)
    met = np.empty(most + 1, np.uint32)
    seen = np.zeros(targets, np.uint8)
    counts = np.zeros(stop - start, np.int32)
    found = np.empty(most, np.int32)
    one = np.uint64(1)
    total = 0
    for position in range(start, stop):
        # All bands' chains advance in turn, so that their cache misses overlap.
        head = tail = meetings = np.uint64(0)
        for band in range(bands):
            queue[tail] = np.uint64(band) << np.uint64(32) | np.uint32(links[band, position])
            tail += np.uint64(links[band, position] != _NONE)
        while head < tail:
            other, chain = np.uint32(queue[head]), queue[head] >> np.uint64(32)
            head += one
            following = flat[chain * np.uint64(width) + other]
            queue[tail] = chain << np.uint64(32) | np.uint32(following)
            tail += np.uint64(following != _NONE)
            met[meetings] = other
            meetings += one - seen[other]
            seen[other] = 1

        if total + most > found.size:
            found = np.concatenate((found, found))
        row, before = np.uint32(rows[position]), total
        for meeting in range(meetings):
            seen[met[meeting]] = 0
            met[meeting] = rows[met[meeting]]
            prefetch(bits, met[meeting] * bits.shape[1])
            prefetch(slack, met[meeting])
        for meeting in range(meetings):
            candidate = met[meeting]
            differing = 0
            for word in range(bits.shape[1]):
                differing += popcount(bits[row, word] ^ bits[candidate, word])
            found[total] = candidate
            total += differing <= slack[row] + slack[candidate]
        counts[position - start] = total - before
    return counts, found[:total]
