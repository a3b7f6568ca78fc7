"""Join arrays that arrive a part at a time, without ever holding the result twice."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from retold.runtime.arrays import Array

_LARGEST_USUAL_PART = 1 << 19


def join_columns(parts: Iterator[Sequence[Array]], count: int) -> list[Array]:
    """Take `count` parts, at least one, each with a piece of every column."""
    first = next(parts)
    # Room that is never written costs no memory, so guess high.
    guesses = [min(piece.size, _LARGEST_USUAL_PART) * (2 * count - 1) for piece in first]
    columns = [np.empty(guess, piece.dtype) for guess, piece in zip(guesses, first, strict=True)]
    used = [0] * len(first)
    for part in chain([first], parts):
        for at, (column, piece) in enumerate(zip(columns, part, strict=True)):
            start, used[at] = used[at], used[at] + piece.size
            if used[at] > column.size:
                column.resize(used[at] + used[at] // 16, refcheck=False)
            column[start : used[at]] = piece
    for column, size in zip(columns, used, strict=True):
        column.resize(size, refcheck=False)
    return columns
