"""One row for a phrase, however many of its runs of words were counted."""

from typing import Any

import numpy as np

from retold.bursts.counting import entry_of, joined
from retold.runtime.arrays import Array, Bytes, Hashes, Ids, Ints
from retold.runtime.jit import bare_kernel, inline

_COMPARED, _INSIDE, _TAKEN = 1, 2, 4
# A longer phrase stands for a shorter one inside it if it has this share of its count.
_NEARLY_ALL = 0.8
# Two words belong to a row that has this share of their count. "of the" belongs to none.
_MOST = 0.25


@inline
def _mark_inside(entries: Array, slots: Ids, words: Hashes, phrase: Any, marks: Bytes) -> None:
    length = phrase["last"] - phrase["first"]
    for at in range(phrase["first"], phrase["last"]):
        key = words[np.uint64(at)]
        for to in range(at + 1, min(at + 2, phrase["last"]) + 1):
            key = joined(key, words[np.uint64(to)])
            found = entry_of(entries, slots, key)
            if found >= 0 and phrase["count"] >= _NEARLY_ALL * entries[found]["count"]:
                other = entries[found]["last"] - entries[found]["first"]
                if other < length:
                    marks[found] |= _INSIDE | _COMPARED
                elif other == length and entries[found]["count"] == phrase["count"]:
                    marks[found] |= _COMPARED


@inline
def _take(entries: Array, slots: Ids, words: Hashes, phrase: Any, marks: Bytes) -> bool:
    """Take a phrase's adjacent words, and say whether it is other than the phrases before it."""
    taken, shares_its_own = 0, False
    for taking in range(2):
        for at in range(phrase["first"], phrase["last"]):
            found = entry_of(entries, slots, joined(words[at], words[at + 1]))
            if found < 0:
                continue
            belongs = phrase["count"] >= _MOST * entries[found]["count"]
            if taking and belongs:
                marks[found] |= _TAKEN
            elif not taking and marks[found] & _TAKEN:
                taken, shares_its_own = taken + 1, shares_its_own or belongs
    return bool(2 * taken < phrase["last"] - phrase["first"] and not shares_its_own)


@bare_kernel
def pick_phrases(
    entries: Array, slots: Ids, words: Hashes, ranked: Ints, marks: Bytes, picked: Ints
) -> int:
    """Fill `picked` with places in `ranked`, and give how many. `marks` starts as zeros."""
    for entry in ranked:
        if not marks[entry] & _COMPARED:
            _mark_inside(entries, slots, words, entries[entry], marks)
    rows = 0
    for place in range(ranked.size):
        entry = ranked[place]
        if not marks[entry] & _INSIDE and _take(entries, slots, words, entries[entry], marks):
            picked[rows] = place
            rows += 1
            if rows == picked.size:
                break
    return rows
