"""The edit distance of one string to each of a tile's 512, a bit for each.

Neighbouring cells of the table differ by -1, 0 or 1, which takes two planes. The steps along a row
and those down a column are coded in opposite ways, so that a cell needs no negation and costs six
operations.
"""

import numpy as np

from retold.measures.columns import ANY_LETTER, Columns, count_steps, matches_of
from retold.measures.planes import HALF, PLANE_BYTES
from retold.runtime.arrays import Array
from retold.runtime.jit import inline
from retold.runtime.lanes import Lanes, load, load_half, opaque, splat, splat_half, store

type Along = tuple[Lanes, Lanes]  # The step is 1; it is not -1.
type Down = tuple[Lanes, Lanes]  # The step is not 1; it is -1.


@inline
def _cell(along: Along, down: Down, match: Lanes) -> tuple[Along, Down]:
    """From the steps above and to the left of a cell, give those below and to the right."""
    free = opaque(opaque(match | down[1]) | ~along[1])  # The diagonal costs nothing.
    return (
        (opaque((free & down[1]) | (~free & down[0])), opaque(down[0] | ~free)),
        (opaque((free & along[1]) | (~free & along[0])), opaque(free & along[0])),
    )


@inline
def _edge(row: int) -> Down:
    """A row costs a deletion at its start, but for the padding above the first."""
    return splat_half(-1 if row < 0 else 0), splat_half(0)


@inline
def count_unedited(
    columns: Columns, word: Array, band: tuple[int, int], lengths: Array, counts: Array
) -> None:
    """Count the longer length less the edits, exactly if the best alignment lies in the band."""
    size = columns.width * PLANE_BYTES
    for at in range(0, 2 * size, PLANE_BYTES):
        store(columns.steps, at, splat(-1))
    for first in range(-(-word.size % 4), word.size, 4):
        row0, row1 = matches_of(columns, word, first), matches_of(columns, word, first + 1)
        row2, row3 = matches_of(columns, word, first + 2), matches_of(columns, word, first + 3)
        start, stop = max(first + band[0], 0), min(first + 4 + band[1], columns.width)
        for half in range(0, PLANE_BYTES, HALF):
            letters, steps = columns.letters[half:], columns.steps[half:]
            down0, down1 = _edge(first), _edge(first + 1)
            down2, down3 = _edge(first + 2), _edge(first + 3)
            for at in range(start * PLANE_BYTES, stop * PLANE_BYTES, PLANE_BYTES):
                along = load_half(steps, at), load_half(steps, size + at)
                along, down0 = _cell(along, down0, load_half(letters, row0 + at))
                along, down1 = _cell(along, down1, load_half(letters, row1 + at))
                along, down2 = _cell(along, down2, load_half(letters, row2 + at))
                along, down3 = _cell(along, down3, load_half(letters, row3 + at))
                store(steps, at, along[0])
                store(steps, size + at, along[1])
    # What the last row's steps fall short of 1 adds up to both lengths less the edits.
    for at in range(0, size, PLANE_BYTES):
        inside = load(columns.letters, ANY_LETTER * size + at)
        store(columns.steps, at, inside & ~load(columns.steps, at))
        store(columns.steps, size + at, inside & ~load(columns.steps, size + at))
    count_steps(columns, 2 * columns.width, counts)
    length = np.int32(word.size)
    for lane in range(counts.size):
        counts[lane] = max(np.int32(counts[lane] - min(length, np.int32(lengths[lane]))), 0)
