"""The longest common subsequence of one string with each of a tile's 512, a bit for each.

This is the bit-parallel recurrence of Allison and Dix, turned on its side: a word holds one cell of
many tables, so the addition's carry ripples along the row in three operations a cell.
"""

from typing import NamedTuple

import numpy as np

from retold.measures.planes import PLANE_BYTES, STEP, count_planes, mark, new_planes
from retold.measures.spelling import LETTERS, Spelling, letter, word_of
from retold.runtime.arrays import Array, Bytes, Ids
from retold.runtime.jit import inline
from retold.runtime.lanes import Lanes, load, opaque, splat, store


class Columns(NamedTuple):
    """letters has a plane for each letter and position, and an empty set for padding."""

    width: int
    letters: Bytes
    steps: Bytes  # A plane for each position: where the table's last row goes up by one.
    positions: Array


def new_columns(width: int) -> Columns:
    padded = width + -width % STEP
    letters = new_planes((LETTERS + 1) * width)
    return Columns(width, letters, new_planes(padded), np.arange(padded, dtype=np.uint16))


@inline
def fill_columns(columns: Columns, spelling: Spelling, tile: Ids) -> None:
    for lane in range(tile.size):
        word = word_of(spelling, tile[lane])
        for at in range(word.size):
            mark(columns.letters, letter(word[at]) * columns.width + at, lane)


@inline
def _row(columns: Columns, word: Array, at: int) -> int:
    return (letter(word[at]) if at < word.size else LETTERS) * columns.width * PLANE_BYTES


@inline
def _cell(step: Lanes, carry: Lanes, match: Lanes) -> tuple[Lanes, Lanes]:
    """carry is set while this row equals the one above. A match, or a step, swaps the two."""
    stays = opaque(step | match)
    return opaque(carry & stays), (stays & step) | (~stays & carry)


@inline
def count_in_order(columns: Columns, word: Array, band: tuple[int, int], digits: Bytes) -> int:
    """Count at least the longest subsequence whose shifts, from word to lane, lie in the band."""
    letters, steps = columns.letters, columns.steps
    for at in range(0, columns.width * PLANE_BYTES, PLANE_BYTES):
        store(steps, at, splat(0))
    for first in range(0, word.size, 4):
        row0, row1 = _row(columns, word, first), _row(columns, word, first + 1)
        row2, row3 = _row(columns, word, first + 2), _row(columns, word, first + 3)
        carry0 = carry1 = carry2 = carry3 = splat(-1)
        start, stop = max(first + band[0], 0), min(first + 4 + band[1], columns.width)
        for at in range(start * PLANE_BYTES, stop * PLANE_BYTES, PLANE_BYTES):
            step, carry0 = _cell(load(steps, at), carry0, load(letters, row0 + at))
            step, carry1 = _cell(step, carry1, load(letters, row1 + at))
            step, carry2 = _cell(step, carry2, load(letters, row2 + at))
            step, carry3 = _cell(step, carry3, load(letters, row3 + at))
            store(steps, at, step)
    return count_planes(steps, columns.positions, digits)
