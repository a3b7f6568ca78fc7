"""What the edit distances share: features that predict them, and the cost of an alignment."""

import math
from functools import cached_property
from typing import override

import numpy as np

from retold.measures.screen import Costs, Pair, Real
from retold.measures.spelling import Spelling, word_of
from retold.measures.strings import Likeness, StringMeasure, empty_features, hashed_plane
from retold.runtime.arrays import Ids, Rows
from retold.runtime.jit import bare_kernel, inline

_PARTS = 6


@inline
def keeps_enough(costs: Costs, pair: Pair, floor: Real) -> bool:
    """The bound for unit costs: each character of the longer string is kept, or costs an edit."""
    kept = pair.in_order if pair.in_order < pair.shared else pair.shared
    longer = pair.length_a if pair.length_a > pair.length_b else pair.length_b
    return bool(kept >= floor * longer)


@bare_kernel
def _write_grams(
    spelling: Spelling, rows: Ids, size: int, copies: int, planes: int, out: Rows
) -> None:
    """Runs of size characters, each with the part of the string where it stands.

    A held run has two copies, in the two nearest parts, so that a small shift does not lose it.
    """
    for at in range(rows.size):
        word = word_of(spelling, rows[at])
        parts = _PARTS / (word.size + 1)
        for end in range(word.size + 1):
            gram = np.uint64(end == word.size)
            for symbol in word[max(end + 1 - size, 0) : end + 1]:
                gram = (gram + np.uint64(symbol + 2)) * np.uint64(0x9E3779B97F4A7C15)
            part = int(parts * end + 1 / copies)
            for copy in range(copies):
                plane = hashed_plane(gram + np.uint64(part + copy), 1, planes)
                out.values[out.offsets[at] + copies * end + copy] = plane


class EditMeasure(StringMeasure):
    @cached_property
    def _usual_length(self) -> float:
        return float(np.median(self.lengths))

    @cached_property
    def _gram_size(self) -> int:
        """Long enough that unrelated strings seldom share one, and no longer."""
        shares = self.spelling.frequencies / self.spelling.frequencies.sum()
        bits = max(-float(shares @ np.log2(shares)), 1)
        return math.ceil((math.log2(self._usual_length) + 5) / bits)

    @property
    @override
    def likeness(self) -> Likeness:
        return Likeness(min(int(112 * self._usual_length) + 1024, 1 << 15), by_shorter=0.2)

    @override
    def features(self, rows: Ids, *, sought: bool) -> Rows:
        copies = 1 if sought else 2
        out = empty_features(copies * (self.lengths[rows] + 1))
        _write_grams(self.spelling, rows, self._gram_size, copies, self.likeness.planes, out)
        return out
