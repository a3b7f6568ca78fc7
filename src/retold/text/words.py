"""Texts as hashed words, folded so that copies of a wording agree."""

import unicodedata
from collections.abc import Callable, Sequence
from itertools import batched, pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from retold.runtime.arrays import Array, Hashes, Ints, Rows, offsets_of
from retold.runtime.progress import stage
from retold.runtime.threads import run_tasks, thread_count
from retold.text.scanner import WORD as WORD
from retold.text.scanner import Scan, scan
from retold.text.scanner import weight as weight

_BLOCK_BYTES = 1 << 18
_BLOCKS_PER_THREAD = 32
_FIRST_MARK = 0x300


class Words(NamedTuple):
    """Text t has the words offsets[t] : offsets[t + 1].

    Starts and lengths count code points of the original text. A digest is a hash of all of a
    text's words, or zero if it has none.
    """

    offsets: Ints
    hashes: Array
    starts: Array
    lengths: Array
    digests: Hashes


def _scan_all(
    texts: pl.Series, keep: Callable[[Scan], Sequence[Array]], stem: int = 0
) -> list[Array]:
    """Scan every text, and join the arrays that `keep` takes from each block."""
    texts = texts.cast(pl.String).fill_null("")
    ends = offsets_of(texts.str.len_bytes().to_numpy() + 1)
    cuts = np.searchsorted(ends, np.arange(0, ends[-1], _BLOCK_BYTES))
    blocks = [texts[start:stop] for start, stop in pairwise(sorted({*cuts.tolist(), len(texts)}))]
    if not blocks:
        return [column[:0] for column in keep(scan(pl.Series([""])))]

    # Growing in place, a wave of blocks at a time, never holds the result twice.
    columns: list[Array] = []
    with stage("Reading words", len(blocks)) as advance:
        for wave in batched(blocks, _BLOCKS_PER_THREAD * thread_count()):
            scanned = run_tasks(lambda block: keep(scan(block, stem)), wave)
            for position, parts in enumerate(zip(*scanned, strict=True)):
                if position == len(columns):
                    columns.append(np.concatenate(parts))
                    continue
                column, size = columns[position], columns[position].size
                column.resize(size + sum(part.size for part in parts), refcheck=False)
                np.concatenate(parts, out=column[size:])
            advance(len(wave))
    return columns


def split_words(texts: pl.Series, *, stem: int = 0) -> Words:
    """Find each text's words. With `stem`, only so many letters of a word make its hash."""

    def keep(found: Scan) -> Sequence[Array]:
        hashes = found.hashes.astype(np.uint32)
        return found.counts, hashes, found.starts.copy(), found.lengths.copy(), found.digests

    counts, *columns = _scan_all(texts, keep, stem)
    return Words(offsets_of(counts), *columns)


def word_hashes(texts: pl.Series) -> Rows:
    """Give each text's words as 64-bit hashes."""
    counts, hashes = _scan_all(texts, lambda found: (found.counts, found.hashes.copy()))
    return Rows(offsets_of(counts), hashes)


def folded_characters(texts: pl.Series) -> Rows:
    """Give each text's folded words as code points, with single spaces between them."""

    def keep(found: Scan) -> Sequence[Array]:
        letters = found.letters
        if letters.max() >= _FIRST_MARK:  # Folding took accents and syllables apart.
            composed = unicodedata.normalize("NFC", letters.tobytes().decode("utf-32-le"))
            letters = np.frombuffer(composed.encode("utf-32-le"), np.uint32)
        return np.diff(np.flatnonzero(letters == 0), prepend=-1) - 1, letters[letters != 0]

    counts, letters = _scan_all(texts, keep)
    return Rows(offsets_of(counts), letters)
