"""The words around some places of a shard's documents, lent to the shards that share them.

Most documents that share a shingle share nothing else, and a few words on each side show that.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from retold.memes.postings import PLACE_MASK
from retold.memes.spans import expand_ranges
from retold.runtime.arrays import Hashes, Ids, Ints, offsets_of
from retold.spark.shards.parcels import Inbox, Send
from retold.text.words import WORD, Words, row_blocks

_MARGIN_WORDS = 22
_WANTED_AT_ONCE = 1 << 15


def _windows(words: Words, places: Ints, rows: Ints, shingle: int) -> tuple[Ints, Ints]:
    """Ranges of words: around each place, and at both ends of its document."""
    head, tail = words.offsets[rows], words.offsets[rows + 1]
    # In a script without spaces, it takes several characters to weigh as much as a word.
    scale = WORD // ((words.hashes[places] & WORD - 1) + 1).astype(np.int64)
    firsts = np.maximum(places - scale * _MARGIN_WORDS, head)
    stops = np.minimum(places + scale * (shingle + _MARGIN_WORDS), tail)
    return np.concatenate([firsts, head, tail - 1]), np.concatenate([stops, head + 1, tail])


def _lend(wanted: pl.DataFrame, words: Words, about: pl.DataFrame, shingle: int) -> Iterator[Send]:
    entries, borrowers = wanted["entry"].to_numpy(), wanted["borrower"].to_numpy()
    places = (entries & PLACE_MASK).astype(np.int64)
    rows = np.searchsorted(words.offsets, places, "right") - 1
    line = borrowers.astype(np.int64) << 32
    # Sorting starts and ends apart keeps their union. A stable sort only has three runs to merge.
    firsts, stops = (
        np.sort(np.tile(line, 3) + at, stable=True) for at in _windows(words, places, rows, shingle)
    )
    apart = np.flatnonzero(firsts >= np.append(-1, stops[:-1]))
    firsts, stops = firsts[apart], stops[np.append(apart, stops.size)[1:] - 1]
    sizes, to = stops - firsts, (firsts >> 32).astype(np.int32)
    _, taken = expand_ranges(firsts & 0xFFFFFFFF, stops & 0xFFFFFFFF)
    owners = np.searchsorted(words.offsets, firsts & 0xFFFFFFFF, "right") - 1
    where = {"first": (firsts & 0xFFFFFFFF) - words.offsets[owners], "size": sizes}
    yield Send("excerpts", about[owners].hstack(pl.DataFrame(where).cast(pl.Int32)), to)
    lent = pl.DataFrame({"hash": words.hashes[taken], "length": words.lengths[taken]})
    yield Send("excerpt words", lent, to.repeat(sizes))
    # A place now counts the words that its borrower gets from this shard.
    before, window = offsets_of(sizes), np.searchsorted(firsts, line + places, "right") - 1
    moved = before[window] + line + places - firsts[window] - before[np.searchsorted(firsts, line)]
    entries = entries & ~PLACE_MASK | moved.astype(np.uint64)
    yield Send("excerpt entries", pl.DataFrame({"entry": entries}), borrowers)


def lend_excerpts(
    wanted: pl.DataFrame, words: Words, about: pl.DataFrame, shingle: int
) -> Iterator[Send]:
    """Lend each `borrower` the words around an `entry`, and what `about` says of its document."""
    place = pl.col("entry") & int(PLACE_MASK)
    wanted = wanted.sort(pl.col("borrower").cast(pl.UInt64) * 2**32 + place)
    bounds = offsets_of(np.bincount(wanted["borrower"].to_numpy()))
    for low, high in row_blocks(bounds, _WANTED_AT_ONCE) or [(0, 0)]:
        yield from _lend(wanted[bounds[low] : bounds[high]], words, about, shingle)


class Excerpts(NamedTuple):
    """What a shard was lent, as documents. `positions` places each word in the whole text."""

    about: pl.DataFrame
    words: Words
    positions: Ids
    entries: Hashes

    @classmethod
    def take(cls, inbox: Inbox) -> Self:
        windows, lent = inbox.take("excerpts", sender=True), inbox.take("excerpt words")
        firsts, sizes = windows["first"].to_numpy(), windows["size"].to_numpy()
        before = offsets_of(sizes)
        positions = (firsts - before[:-1]).astype(np.int32).repeat(sizes)
        positions += np.arange(positions.size, dtype=np.int32)
        found = inbox.take("excerpt entries", sender=True)
        shifts = before[np.searchsorted(windows["sender"].to_numpy(), found["sender"].to_numpy())]
        opening = np.flatnonzero(firsts == 0)
        words = Words(
            np.append(before[opening], before[-1]),
            lent["hash"].to_numpy(),
            np.zeros(len(lent), np.uint32),  # Only the lender knows the offsets in its text.
            lent["length"].to_numpy(),
            np.zeros(opening.size, np.uint64),
        )
        about = windows[opening].drop("first", "size", "sender")
        return cls(about, words, positions, found["entry"].to_numpy() + shifts.astype(np.uint64))


def join_words(first: Words, second: Words) -> Words:
    offsets = np.concatenate([first.offsets[:-1], first.offsets[-1] + second.offsets])
    return Words(offsets, *map(np.concatenate, zip(first[1:], second[1:], strict=True)))
