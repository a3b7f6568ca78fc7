"""Hamming similarity: the positions that agree, over the longer length."""

from typing import override

import numpy as np

from retold.measures.edits import keeps_enough
from retold.measures.screen import Block, screen_block
from retold.measures.spelling import Spelling, fetch_ahead, word_of
from retold.measures.strings import Likeness, StringMeasure, empty_features, hashed_plane
from retold.measures.subsequence import count_in_order
from retold.runtime.arrays import Floats, Ids, Rows
from retold.runtime.jit import bare_kernel, inline

_PLANES = 4096


@bare_kernel
def _score(spelling: Spelling, rows_a: Ids, rows_b: Ids, scores: Floats) -> None:
    for pair in range(scores.size):
        fetch_ahead(spelling, rows_b, pair)
        a, b = word_of(spelling, rows_a[pair]), word_of(spelling, rows_b[pair])
        agree = 0
        for at in range(min(a.size, b.size)):
            agree += a[at] == b[at]
        scores[pair] = agree / max(a.size, b.size)


@inline
def _band(length: int, shortest: int, longest: int, floor: float) -> tuple[int, int]:
    return 0, 0


@bare_kernel
def _screen_block(block: Block) -> tuple[int, int]:
    return screen_block(block, keeps_enough, _band, count_in_order)


@bare_kernel
def _write_positions(spelling: Spelling, rows: Ids, out: Rows) -> None:
    for at in range(rows.size):
        word = word_of(spelling, rows[at])
        for position in range(word.size):
            key = np.uint64(position << 32 | word[position])
            out.values[out.offsets[at] + position] = hashed_plane(key, 1, _PLANES)


class Hamming(StringMeasure):
    _screen_block = staticmethod(_screen_block)

    @override
    def score(self, a: Ids, b: Ids) -> Floats:
        scores = np.empty(len(a))
        _score(self.spelling, a, b, scores)
        return scores

    @property
    @override
    def likeness(self) -> Likeness:
        return Likeness(_PLANES, by_shorter=0.0)

    @override
    def features(self, rows: Ids, *, sought: bool) -> Rows:
        out = empty_features(self.lengths[rows])
        _write_positions(self.spelling, rows, out)
        return out
