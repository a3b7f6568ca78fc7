"""For each sentence, the earlier sentences that share the most weight with it.

Every two of a sentence's rarest terms make a key. A sentence is compared with the last few before
it that hold each of its keys, so the work for one sentence is bounded, and nothing that comes later
can change its result.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from retold.runtime.arrays import Array, Bools, Ids, Rows
from retold.runtime.bits import mix
from retold.runtime.errors import InputError
from retold.runtime.integers import signed
from retold.runtime.jit import bare_kernel, inline
from retold.runtime.threads import run_blocks, run_tasks, thread_count

RAREST = 7
DEPTH = 3
TOP = 3
# Sentences with less overlap than this are strangers. The rest make up a sentence's crowd.
LOOSE = 0.25
FEWEST_SHARED = 4

_KEYS = RAREST * (RAREST - 1) // 2
MOST_SENTENCES = 200_000_000  # A key's place has 32 bits.
_KEYS_PER_PART = 1 << 23
_MOST_PARTS = 16
_BLOCK = 4096
_TABLE_BITS = 13


class _Best(NamedTuple):
    """TOP slots for each sentence, best first. An empty slot has no shared weight."""

    earlier: Ids
    shared: Ids
    total: Ids
    crowd: Ids


class _Work(NamedTuple):
    """One sentence's terms by slot, the places that its keys lead to, and their sentences."""

    table: Array
    places: Array
    found: Ids


@inline
def _key(rarer: int, other: int) -> np.uint64:
    return mix(np.uint64(rarer >> 8) << np.uint64(24) | np.uint64(other >> 8)) >> np.uint64(32)


@bare_kernel
def _write_keys(
    terms: Rows, start: int, stop: int, wanted: Bools, low: int, high: int, entries: Array
) -> int:
    """List (key, place) for keys from low to high, which must be wanted if `wanted` has a size."""
    offsets, values = terms
    used = 0
    for sentence in range(start, stop):
        first, place = offsets[sentence], sentence * _KEYS
        for other in range(first + 1, min(first + RAREST, offsets[sentence + 1])):
            for rarer in range(first, other):
                key = signed(_key(values[np.uint64(rarer)], values[np.uint64(other)]))
                place += 1
                entries[np.uint64(used)] = np.uint64(key) << np.uint64(32) | np.uint64(place)
                keep = (low <= key) & (key < high)
                if wanted.size:
                    keep &= wanted[np.uint64(key & wanted.size - 1)]
                used += keep
    return used


def _placed_keys(
    terms: Rows, start: int, wanted: Bools, low: int = 0, high: int = 1 << 32
) -> Array:
    stop = terms.offsets.size - 1
    entries = np.empty((stop - start) * _KEYS + 1, np.uint64)  # Only the used part is touched.
    return entries[: _write_keys(terms, start, stop, wanted, low, high, entries)]


def list_keys(terms: Rows) -> tuple[Array, Array]:
    """Give each key above its sentence, sorted, and the rarer of the two terms that make it."""
    entries = _placed_keys(terms, 0, np.zeros(0, np.bool_))
    entries.sort()
    sentences, pairs = np.divmod(entries.astype(np.uint32) - 1, _KEYS)
    rarer = np.tril_indices(RAREST, -1)[1].astype(np.uint8)[pairs]
    return entries >> 32 << 32 | sentences, terms.values[terms.offsets[sentences] + rarer] >> 8


@bare_kernel
def _chain(entries: Array, previous: Array) -> None:
    for at in range(1, entries.size):
        if entries[at] >> np.uint64(32) == entries[at - 1] >> np.uint64(32):
            previous[np.uint32(entries[at])] = np.uint32(entries[at - 1])


def _chain_keys(terms: Rows, first_new: int) -> Array:
    """Give, for each key's place, the last place before it with the same key. Zero is no place."""
    count = terms.offsets.size - 1
    previous = np.zeros(count * _KEYS + 1, np.uint32)
    wanted = np.zeros(0, np.bool_)

    if first_new:  # Old sentences matter only where they hold a key of the new ones.
        keys = _placed_keys(terms, first_new, wanted) >> np.uint64(32)
        wanted = np.zeros(1 << min(keys.size.bit_length() + 4, 26), np.bool_)
        wanted[keys % wanted.size] = True

    # Sorting a range of keys at a time bounds memory.
    parts = min((count - first_new) * _KEYS // _KEYS_PER_PART + 1, _MOST_PARTS)
    if not first_new:
        parts += -parts % min(thread_count(), 4)  # A part left over would keep one thread busy.

    def chain(part: int) -> None:
        entries = _placed_keys(terms, 0, wanted, (part << 32) // parts, (part + 1 << 32) // parts)
        entries.sort()
        _chain(entries, previous)

    run_tasks(chain, range(parts), "Indexing sentences")
    return previous


@inline
def _slot(term: int, multiplier: int) -> np.uint64:
    return np.uint64((term >> 8) * multiplier >> 32 - _TABLE_BITS & (1 << _TABLE_BITS) - 1)


@inline
def _lay_out(values: Array, first: int, last: int, table: Array) -> int:
    """Put terms in the table under a multiplier that gives each a slot of its own."""
    multiplier = 0x9E3779B1
    at = first
    while at < last:
        slot = _slot(values[at], multiplier)
        if table[slot]:
            for placed in range(first, at):
                table[_slot(values[placed], multiplier)] = 0
            multiplier = signed(mix(multiplier) >> np.uint64(32))
            at = first
        else:
            table[slot] = values[at]
            at += 1
    return multiplier


@inline
def _follow_keys(previous: Array, sentence: int, places: Array, found: Ids) -> int:
    """List the distinct sentences that last held this one's keys, and give their number."""
    size = 0
    for own in range(sentence * _KEYS + 1, (sentence + 1) * _KEYS + 1):
        places[np.uint64(size)] = previous[np.uint64(own)]
        size += places[np.uint64(size)] != 0
    done = 0
    for _ in range(1, DEPTH):  # A step along every chain at once lets the cache misses overlap.
        level = range(done, size)
        done = size
        for at in level:
            places[np.uint64(size)] = previous[places[np.uint64(at)]]
            size += places[np.uint64(size)] != 0
    count = 0
    for at in range(size):
        other = np.int32(np.uint32(places[np.uint64(at)] - 1) // np.uint32(_KEYS))
        known = False
        for before in range(count):
            known |= found[np.uint64(before)] == other
        found[np.uint64(count)] = other
        count += not known
    return count


@bare_kernel
def _compare(
    terms: Rows, documents: Ids, previous: Array, start: int, work: _Work, best: _Best
) -> None:
    offsets, values = terms
    table, places, found = work
    earlier, shareds, totals, crowds = best
    for sentence in range(start, start + crowds.size):
        count = _follow_keys(previous, sentence, places, found)
        if not count:
            continue
        for candidate in range(count):  # Reading these now brings their terms into the cache.
            places[candidate] = values[np.uint64(offsets[np.uint32(found[candidate])])]

        first, last = offsets[sentence], offsets[sentence + 1]
        multiplier = _lay_out(values, first, last, table)
        own_weight = 0
        for at in range(first, last):
            own_weight += values[np.uint64(at)] & 255
        row = sentence - start
        for candidate in range(count):
            other = signed(found[candidate])
            shared = matches = 0
            total = own_weight
            for at in range(offsets[np.uint64(other)], offsets[np.uint64(other + 1)]):
                term = signed(values[np.uint64(at)])
                held = signed(table[_slot(term, multiplier)])
                same = signed(held ^ term < 256)
                matches += same
                shared += same * (min(held, term) & 255)
                total += term & 255
            if 2 * shared < LOOSE * total or documents[other] == documents[sentence]:
                continue
            crowds[row] += 1
            if matches < FEWEST_SHARED:
                continue
            for slot in range(row * TOP, (row + 1) * TOP):  # Ties go to the earlier sentence.
                lead = shared * signed(totals[slot]) - shareds[slot] * signed(total)
                if lead > 0 or not shareds[slot] or (lead == 0 and other < earlier[slot]):
                    earlier[slot], other = other, earlier[slot]
                    shareds[slot], shared = shared, shareds[slot]
                    totals[slot], total = total, totals[slot]
        for at in range(first, last):
            table[_slot(values[np.uint64(at)], multiplier)] = 0


def shortlist(terms: Rows, documents: Ids, first_new: int) -> pl.DataFrame:
    """List candidates for the sentences from first_new on, never from a sentence's own document.

    The columns are sentence, earlier, shared (weight), total (the weight of both) and crowd.
    """
    if documents.size > MOST_SENTENCES:
        raise InputError(
            f"Rewording is limited to {MOST_SENTENCES:,} distinct sentences. "
            "Split the corpus, or use --memes shingles."
        )
    previous = _chain_keys(terms, first_new)

    def compare(start: int, stop: int) -> pl.DataFrame:
        size = stop - start
        best = _Best(*np.zeros((3, size * TOP), np.int32), crowd=np.zeros(size, np.int32))  # type: ignore[misc]
        reach = _KEYS * DEPTH + 1
        table = np.zeros(1 << _TABLE_BITS, np.uint32)
        work = _Work(table, np.empty(reach, np.uint32), np.empty(reach, np.int32))
        _compare(terms, documents, previous, first_new + start, work, best)
        slots = np.flatnonzero(best.shared)
        rows = slots // TOP
        return pl.DataFrame(
            {
                "sentence": (first_new + start + rows).astype(np.int32),
                "earlier": best.earlier[slots],
                "shared": best.shared[slots],
                "total": best.total[slots],
                "crowd": best.crowd[rows],
            }
        )

    blocks = run_blocks(compare, documents.size - first_new, _BLOCK, "Comparing sentences")
    return pl.concat(blocks or [compare(0, 0)])
