"""Strings as rows of small symbols, numbered from the commonest character down."""

from typing import NamedTuple

import numpy as np
import polars as pl

from retold.runtime.arrays import Array, Ids, Ints, offsets_of
from retold.runtime.jit import inline, view
from retold.runtime.prefetch import prefetch
from retold.runtime.threads import run_blocks
from retold.text.characters import code_points
from retold.text.folding import CODE_POINTS

LETTERS = 256

_AHEAD = 8


class Spelling(NamedTuple):
    """Zeros follow the last row, so that any row can be read as far as the longest."""

    offsets: Ints
    symbols: Array
    frequencies: Ints


def spell(texts: pl.Series) -> Spelling:
    lengths = texts.str.len_chars().to_numpy()
    offsets = offsets_of(lengths)
    # Code points take four bytes each, so only a block of rows has them at a time.
    block = 1 << 15
    counts = np.zeros(CODE_POINTS, np.int64)
    for start in range(0, len(texts), block):
        seen = np.bincount(code_points(texts[start : start + block]).values)
        counts[: len(seen)] += seen
    used = np.flatnonzero(counts)
    used = used[np.argsort(-counts[used], kind="stable")]
    symbol_of = np.zeros(CODE_POINTS, np.uint16 if len(used) <= 1 << 16 else np.uint32)
    symbol_of[used] = np.arange(len(used))
    symbols = np.zeros(offsets[-1] + lengths.max(initial=0) + 8, symbol_of.dtype)

    def translate(start: int, stop: int) -> None:
        symbols[offsets[start] : offsets[stop]] = symbol_of[code_points(texts[start:stop]).values]

    run_blocks(translate, len(texts), block)
    return Spelling(offsets, symbols, counts[used])


@view
def word_of(spelling: Spelling, row: int) -> Array:
    return spelling.symbols[spelling.offsets[row] : spelling.offsets[row + 1]]


@inline
def fetch_ahead(spelling: Spelling, rows: Ids, at: int) -> None:
    """Start to load the rows that come soon: waiting for memory takes longer than scoring."""
    if at + 2 * _AHEAD < rows.size:
        prefetch(spelling.offsets, rows[at + 2 * _AHEAD])
    if at + _AHEAD < rows.size:
        start = spelling.offsets[rows[at + _AHEAD]]
        for line in (0, 32, 64):
            prefetch(spelling.symbols, start + line)


@inline
def letter(symbol: int) -> int:
    """Fold a symbol to one of LETTERS. Rare symbols share a letter, which only loosens a bound."""
    return min(symbol, LETTERS // 2 + (symbol & (LETTERS // 2 - 1)))
