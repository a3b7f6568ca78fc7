"""A tile's strings laid out position by position, so that one word holds a cell of many tables."""

from typing import NamedTuple

import numpy as np

from retold.measures.planes import PLANE_BYTES, STEP, count_planes, mark, new_planes, unpack_counts
from retold.measures.spelling import LETTERS, Spelling, letter, word_of
from retold.runtime.arrays import Array, Bytes, Ids
from retold.runtime.jit import inline

_NO_LETTER = LETTERS
ANY_LETTER = LETTERS + 1


class Columns(NamedTuple):
    """letters has a plane for each letter and position."""

    width: int
    letters: Bytes
    steps: Bytes  # Up to two planes for each position: how the table's last row changes there.
    positions: Array
    digits: Bytes


def new_columns(width: int, digits: Bytes) -> Columns:
    steps = 2 * width + STEP
    letters = new_planes((ANY_LETTER + 1) * width)
    return Columns(width, letters, new_planes(steps), np.arange(steps, dtype=np.uint16), digits)


@inline
def fill_columns(columns: Columns, spelling: Spelling, tile: Ids) -> None:
    for lane in range(tile.size):
        word = word_of(spelling, tile[lane])
        for at in range(word.size):
            mark(columns.letters, letter(word[at]) * columns.width + at, lane)
            mark(columns.letters, ANY_LETTER * columns.width + at, lane)


@inline
def matches_of(columns: Columns, word: Array, at: int) -> int:
    """Where the planes of a word's letter start. Outside the word, nothing matches."""
    found = letter(word[at]) if 0 <= at < word.size else _NO_LETTER
    return found * columns.width * PLANE_BYTES


@inline
def count_steps(columns: Columns, planes: int, counts: Array) -> None:
    """Count each lane's bits in the first planes of steps. Those after them must be empty."""
    used = count_planes(columns.steps, columns.positions[: planes + -planes % STEP], columns.digits)
    unpack_counts(columns.digits, used, counts)
