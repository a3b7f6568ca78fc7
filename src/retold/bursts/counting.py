"""Count the texts that hold each term, phrase or pair.

A phrase's counter is keyed by two or three words. It remembers the words around their first
occurrence, and each later occurrence trims those to what it shares. What is left stood in every
text counted, so the count is true of the whole phrase.
"""

from typing import Any, NamedTuple

import numpy as np

from retold.runtime.arrays import Array, Hashes, Ids, Rows
from retold.runtime.bits import mix
from retold.runtime.integers import signed
from retold.runtime.jit import bare_kernel, inline

KINDS = ("phrases", "terms", "pairs")
PHRASES, TERMS, PAIRS = range(3)
CONTEXT = 16  # The words on each side of its key that a phrase may take in.
REACH = 32  # The words of a pair are at most so far apart.

# `first`, `at` and `last` are places in the pool of words: the key's words start at `at`.
# `stamp` numbers the last text counted, and `copies` counts texts that were much like the last.
ENTRY = np.dtype(
    [("key", "u8"), ("count", "i8"), ("error", "i8"), ("copies", "i8")]
    + [(name, "i4") for name in ("first", "at", "last", "stamp")],
    align=True,
)
# A text is a near copy of another that was the last to hold this share of its keys.
_NEAR_COPY = 0.5
_BASE = np.uint64(0x9E3779B97F4A7C15)


class Table(NamedTuple):
    """Entries in order of arrival, their open-addressed index, and scratch space for one text."""

    entries: Array
    slots: Ids
    met: Ids


@inline
def joined(key: Any, word: Any) -> np.uint64:
    return mix(key * _BASE + word)


@inline
def _slot(entries: Array, slots: Ids, key: Any) -> np.uint64:
    """The slot that has this key's entry, or the empty one where it would go."""
    mask = np.uint64(slots.size - 1)
    slot = key & mask
    while slots[slot] >= 0 and entries[np.uint64(slots[slot])]["key"] != key:
        slot = slot + np.uint64(1) & mask
    return np.uint64(slot)


@inline
def entry_of(entries: Array, slots: Ids, key: Any) -> int:
    return signed(slots[_slot(entries, slots, key)])


@bare_kernel
def keep_entries(entries: Array, slots: Ids, size: int, floor: int) -> int:
    """Drop the entries that may be no higher than the floor, and index the rest in empty slots."""
    kept = 0
    for at in range(size):
        if entries[at]["count"] + entries[at]["error"] > floor:
            entries[kept] = entries[at]
            slots[_slot(entries, slots, entries[kept]["key"])] = kept
            kept += 1
    return kept


@inline
def _trim(entry: Any, words: Hashes, at: int, begin: int, end: int) -> None:
    shift = at - entry["at"]
    first = last = signed(entry["at"])
    low, high = max(entry["first"], begin - shift), min(entry["last"], end - 1 - shift)
    while first > low and words[np.uint64(first - 1)] == words[np.uint64(first - 1 + shift)]:
        first -= 1
    while last < high and words[np.uint64(last + 1)] == words[np.uint64(last + 1 + shift)]:
        last += 1
    entry["first"], entry["last"] = first, last


@inline
def _mark_copies(entries: Array, met: Ids, hits: int, keys: int) -> None:
    """`met` pairs each entry that a text has met with the text that met it before."""
    leader = lead = votes = 0
    for hit in range(hits):  # Boyer and Moore's vote finds the majority, if there is one.
        leader = leader if lead else met[hit, 1]
        lead += 1 if met[hit, 1] == leader else -1
    for hit in range(hits):
        votes += met[hit, 1] == leader
    if votes > _NEAR_COPY * keys:
        for hit in range(hits):
            entries[np.uint64(met[hit, 0])]["copies"] += met[hit, 1] == leader


@inline
def _most_keys(kind: int, words: int) -> int:
    return words * (2 if kind == PHRASES else 1 if kind == TERMS else min(words, REACH))


@inline
def _count_text(
    table: Table, size: int, floor: int, kind: int, words: Hashes, begin: int, end: int, stamp: int
) -> int:
    entries, slots, met = table
    nearest, context = kind != TERMS, CONTEXT * (kind == PHRASES)
    farthest = nearest * (2 if kind == PHRASES else REACH)
    before, hits = size, 0
    for at in range(begin, end):
        key = word = words[np.uint64(at)]
        for to in range(at + nearest, min(at + farthest + 1, end)):
            other = words[np.uint64(to)]
            if kind != PAIRS:
                key = joined(key, other)
            elif word != other:
                key = joined(min(word, other), max(word, other))
            else:
                continue
            slot = _slot(entries, slots, key)
            if slots[slot] < 0:
                new = entries[np.uint64(size)]
                new["key"], new["count"], new["error"], new["copies"] = key, 1, floor, 0
                new["first"], new["at"] = max(at - context, begin), at
                new["last"], new["stamp"] = min(to + context, end - 1), stamp
                slots[slot] = size
                size += 1
                continue
            old = entries[np.uint64(slots[slot])]
            if old["stamp"] != stamp:
                met[np.uint64(hits), 0], met[np.uint64(hits), 1] = slots[slot], old["stamp"]
                hits += 1
                old["count"], old["stamp"] = old["count"] + 1, stamp
                if kind == PHRASES:
                    _trim(old, words, at, begin, end)
    if hits > size - before:
        _mark_copies(entries, met, hits, hits + size - before)
    return size


@bare_kernel
def count_texts(
    table: Table, size: int, floor: int, limit: int, kind: int, texts: Rows, serial: int
) -> tuple[int, int, int]:
    """Stop at `limit` entries, or at a text that might not fit. `serial` numbers the first text.

    Give the new size, the texts done, and the size that the next text needs.
    """
    offsets, words = texts
    for text in range(offsets.size - 1):
        begin, end = offsets[text], offsets[text + 1]
        needed = size + _most_keys(kind, end - begin)
        if size >= limit or needed > table.entries.size:
            return size, text, needed
        size = _count_text(table, size, floor, kind, words, begin, end, serial + text & 0x7FFFFFFF)
    return size, offsets.size - 1, size
