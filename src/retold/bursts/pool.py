"""The words that counters point into, and the texts that spell them."""

from typing import NamedTuple, Self

import numpy as np
import polars as pl

from retold.runtime.arrays import Array, Bools, Hashes, Ints, offsets_of
from retold.text.scanner import scan
from retold.text.words import folded_texts


class Pool(NamedTuple):
    """Text t has the words offsets[t] : offsets[t + 1]. Starts count its code points."""

    texts: pl.Series
    offsets: Ints
    hashes: Hashes
    starts: Array
    lengths: Array

    @classmethod
    def of(cls, texts: pl.Series) -> tuple[Self, Hashes]:
        """Also give a digest of each text's wording."""
        found = scan(texts, texts.str.len_bytes().to_numpy())
        words = (found.hashes.copy(), found.starts.copy(), found.lengths.copy())
        return cls(texts, offsets_of(found.counts), *words), found.digests

    @classmethod
    def empty(cls) -> Self:
        arrays = np.empty(0, np.uint64), np.empty(0, np.uint32), np.empty(0, np.uint16)
        return cls(pl.Series([], dtype=pl.String), np.zeros(1, np.int64), *arrays)

    def followed_by(self, other: Pool) -> Pool:
        offsets = np.concatenate([self.offsets, other.offsets[1:] + self.offsets[-1]])
        words = (np.concatenate(pair) for pair in zip(self[2:], other[2:], strict=True))
        return Pool(pl.concat([self.texts, other.texts]), offsets, *words)

    def excerpts(self, firsts: Array, lasts: Array) -> pl.Series:
        """The original text from each first word to its last."""
        starts = self.starts[firsts].astype(np.int64)
        lengths = self.starts[lasts] - starts + self.lengths[lasts]
        texts = self.texts.gather(np.searchsorted(self.offsets, firsts, "right") - 1)
        return texts.str.slice(pl.Series(starts), pl.Series(lengths))

    def spell(self, firsts: Array, lasts: Array) -> pl.Series:
        """The folded words from each first word to its last."""
        return folded_texts(self.excerpts(firsts, lasts))

    def _in_use(self, entries: Array) -> Bools:
        size = self.hashes.size + 1
        opened = np.bincount(entries["first"], minlength=size)
        return np.cumsum(opened - np.bincount(entries["last"] + 1, minlength=size))[:-1] > 0

    def trimmed_to(self, entries: Array) -> Pool:
        """Keep the runs of words that entries point to, each as a text, and repoint them."""
        used = self._in_use(entries)
        kept = np.flatnonzero(used)
        opens = np.append(True, ~used)
        opens[self.offsets] = True
        offsets = np.append(np.flatnonzero(opens[kept]), kept.size)
        firsts, lasts = kept[offsets[:-1]], kept[offsets[1:] - 1]
        places = np.cumsum(used, dtype=np.int32) - 1
        for name in ("first", "at", "last"):
            entries[name] = places[entries[name]]
        starts = self.starts[kept] - np.repeat(self.starts[firsts], np.diff(offsets))
        # A slice would keep the whole of its batch alive, and joining makes a copy.
        texts = self.excerpts(firsts, lasts) + " "
        return Pool(texts, offsets, self.hashes[kept], starts, self.lengths[kept])
