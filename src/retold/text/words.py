"""Texts as hashed words, folded so that copies of a wording agree."""

import unicodedata
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from retold.runtime.arrays import Array, Hashes, Ints, Rows, offsets_of
from retold.runtime.joining import join_columns
from retold.runtime.waves import stream_tasks
from retold.text.scanner import WORD as WORD
from retold.text.scanner import Scan, scan
from retold.text.scanner import weight as weight

_BLOCK_BYTES = 1 << 19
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


def row_blocks(offsets: Ints, size: int) -> list[tuple[int, int]]:
    """Cut rows into ranges that hold about `size` values each."""
    cuts = np.searchsorted(offsets, np.arange(0, offsets[-1], size))
    return list(pairwise(sorted({0, *cuts.tolist(), offsets.size - 1})))


def text_blocks(texts: pl.Series, size: int) -> list[slice]:
    """Cut texts into runs of rows that hold about `size` bytes each. There is always one."""
    sizes = texts.str.len_bytes().fill_null(0).to_numpy()
    return [slice(*rows) for rows in row_blocks(offsets_of(sizes + 1), size) or [(0, 0)]]


def _scan_all(
    texts: pl.Series, keep: Callable[[Scan], Sequence[Array]], stem: int = 0, unwrap: bool = False
) -> list[Array]:
    """Scan every text, and join the arrays that `keep` takes from each block."""
    if texts.has_nulls() or texts.dtype != pl.String:
        texts = texts.cast(pl.String).fill_null("")
    sizes = texts.str.len_bytes().to_numpy()
    if sizes.sum() + sizes.size <= 2 * _BLOCK_BYTES:  # Often a block of the caller's own.
        return list(keep(scan(texts, sizes, stem, unwrap)))
    blocks = text_blocks(texts, _BLOCK_BYTES)
    scanned = stream_tasks(
        lambda rows: keep(scan(texts[rows], sizes[rows], stem, unwrap)), blocks, "Reading words"
    )
    return join_columns(scanned, len(blocks))


def split_words(texts: pl.Series, *, stem: int = 0, unwrap: bool = True) -> Words:
    """Find each text's words. With `stem`, only so many letters of a word make its hash.

    `unwrap` skips HTML tags, "RT @name:", and the line that introduces a quotation in a reply.
    """

    def keep(found: Scan) -> Sequence[Array]:
        hashes = found.hashes.astype(np.uint32)
        return found.counts, hashes, found.starts.copy(), found.lengths.copy(), found.digests

    counts, *columns = _scan_all(texts, keep, stem, unwrap)
    return Words(offsets_of(counts), *columns)


def word_hashes(texts: pl.Series) -> Rows:
    """Give each text's words as 64-bit hashes."""
    counts, hashes = _scan_all(texts, lambda found: (found.counts, found.hashes.copy()))
    return Rows(offsets_of(counts), hashes)


def folded_characters(texts: pl.Series) -> Rows:
    """Give each text's folded words as code points, with single spaces between them."""

    def keep(found: Scan) -> Sequence[Array]:
        letters = found.letters
        if letters.max(initial=0) >= _FIRST_MARK:  # Folding took accents and syllables apart.
            spelled = str(letters.data, "utf-32-le").split("\0")
            composed = "\0".join(unicodedata.normalize("NFC", text) for text in spelled)
            letters = np.frombuffer(composed.encode("utf-32-le"), np.uint32)
        ends = letters == 0
        return np.diff(np.flatnonzero(ends), prepend=-1) - 1, letters[~ends]

    counts, letters = _scan_all(texts, keep)
    return Rows(offsets_of(counts), letters)


def folded_texts(texts: pl.Series) -> pl.Series:
    """The same as strings."""
    offsets, letters = folded_characters(texts)
    parted = np.insert(letters, offsets[1:], 0).tobytes().decode("utf-32-le")
    return pl.Series(parted.split("\0")[:-1], dtype=pl.String)
