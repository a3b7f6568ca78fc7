"""Gather the ends of links into places: spans of one document that nearly coincide."""

from typing import NamedTuple

import numpy as np
import polars as pl

from retold.memes.spans import Spans
from retold.runtime.arrays import Ids, Ints
from retold.runtime.jit import bare_kernel
from retold.runtime.ordering import stable_order

# Above a half, so that one span cannot stand for two that lie side by side.
_SAME_PLACE = 0.6
_INSIDE = 0.7
_MOST_CONTAINERS = 16


class Places(NamedTuple):
    """Places in document order, and the place at each end of each link.

    The table has row, start, end, words, score and `founder`: twice the number of the link that
    founded the place, plus one if its b did.
    """

    table: pl.DataFrame
    a: Ids
    b: Ids


@bare_kernel
def _follow_leaders(starts: Ints, ends: Ints, arrival: Ids, leaders: Ids) -> None:
    """Spans are sorted by start. In order of arrival, a free span takes the free ones like it.

    Each is compared with its leader alone, so a ladder of overlapping spans does not become one.
    """
    for leader in arrival:
        if leaders[leader] >= 0:
            continue
        start, end = starts[leader], ends[leader]
        reach = int((end - start) * (1 - _SAME_PLACE) / _SAME_PLACE) + 1
        at = leader
        while at > 0 and starts[at - 1] >= start - reach:
            at -= 1
        while at < starts.size and starts[at] <= start + reach:
            shared = min(end, ends[at]) - max(start, starts[at])
            if leaders[at] < 0 and shared >= _SAME_PLACE * max(end - start, ends[at] - starts[at]):
                leaders[at] = leader
            at += 1


@bare_kernel
def _choose_usual(starts: Ints, ends: Ints, leaders: Ids, usual: Ids, votes: Ids) -> None:
    """Give each leader the span that most of its followers have, and on a tie the longest."""
    run = 0
    for at in range(starts.size):
        run = run + 1 if at > 0 and starts[at] == starts[at - 1] and ends[at] == ends[at - 1] else 1
        leader = leaders[at]
        best = usual[leader]
        longer = ends[at] - starts[at] > ends[best] - starts[best]
        if run > votes[leader] or (run == votes[leader] and longer):
            usual[leader], votes[leader] = at, run


def find_places(links: pl.DataFrame) -> Places:
    """Links come in the order of their later documents, so that new ones change no leader."""

    def both(a: str, b: str) -> Ids:
        return np.column_stack([links[a].to_numpy(), links[b].to_numpy()]).ravel()

    ends = pl.DataFrame(
        {
            "row": both("a", "b"),
            "start": both("a_start", "b_start"),
            "end": both("a_end", "b_end"),
        }
    )
    order = stable_order(*(column.to_numpy() for column in ends))
    ends = ends[order]
    spans = Spans.of(ends)
    arrival = np.empty(len(ends), np.int32)
    arrival[order] = np.arange(len(ends), dtype=np.int32)
    leaders = np.full(len(ends), -1, np.int32)
    _follow_leaders(*spans, arrival, leaders)
    usual, votes = np.zeros((2, len(ends)), np.int32)
    _choose_usual(*spans, leaders, usual, votes)

    heads = np.flatnonzero(votes)
    heads = heads[np.argsort(usual[heads], kind="stable")]
    numbers = np.empty(len(ends), np.int32)
    numbers[heads] = np.arange(heads.size, dtype=np.int32)
    matches = links.select("words", "score")[order[usual[heads]] // 2]
    table = ends[usual[heads]].with_columns(*matches, founder=order[heads])
    place = numbers[leaders][arrival]
    return Places(table, place[::2], place[1::2])


@bare_kernel
def _list_nestings(starts: Ints, ends: Ints, counts: Ids, inner: Ids, outer: Ids) -> int:
    """Count the pairs, and write as many as there is room for."""
    found = 0
    for left in range(starts.size):
        right = left + 1
        while right < starts.size and starts[right] < ends[left]:
            short, long = left, right
            if ends[right] - starts[right] <= ends[left] - starts[left]:
                short, long = right, left
            shared = min(ends[left], ends[right]) - starts[right]
            inside = shared >= _INSIDE * (ends[short] - starts[short])
            if inside and counts[short] < _MOST_CONTAINERS:
                counts[short] += 1
                if found < inner.size:
                    inner[found], outer[found] = short, long
                found += 1
            right += 1
    return found


def find_nestings(places: pl.DataFrame) -> pl.DataFrame:
    """Pair each place (`inner`) with the longer ones (`outer`) in which most of it lies."""
    spans = Spans.of(places)
    room = len(places)
    while True:
        inner, outer = np.empty((2, room), np.int32)
        found = _list_nestings(*spans, np.zeros(len(places), np.int32), inner, outer)
        if found <= room:
            return pl.DataFrame({"inner": inner[:found], "outer": outer[:found]})
        room = found
