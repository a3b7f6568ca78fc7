"""The longest common subsequence of one string with each of a tile's 512, a bit for each.

This is the bit-parallel recurrence of Allison and Dix, turned on its side: a word holds one cell of
many tables, so the addition's carry ripples along the row in three operations a cell.
"""

from retold.measures.columns import Columns, count_steps, matches_of
from retold.measures.planes import PLANE_BYTES
from retold.runtime.arrays import Array
from retold.runtime.jit import inline
from retold.runtime.lanes import Lanes, load, opaque, splat, store


@inline
def _cell(step: Lanes, carry: Lanes, match: Lanes) -> tuple[Lanes, Lanes]:
    """carry is set while this row equals the one above. A match, or a step, swaps the two."""
    stays = opaque(step | match)
    return opaque(carry & stays), (stays & step) | (~stays & carry)


@inline
def count_in_order(
    columns: Columns, word: Array, band: tuple[int, int], lengths: Array, counts: Array
) -> None:
    """Count at least the longest subsequence whose shifts, from word to lane, lie in the band."""
    letters, steps = columns.letters, columns.steps
    for at in range(0, columns.width * PLANE_BYTES, PLANE_BYTES):
        store(steps, at, splat(0))
    for first in range(0, word.size, 4):
        row0, row1 = matches_of(columns, word, first), matches_of(columns, word, first + 1)
        row2, row3 = matches_of(columns, word, first + 2), matches_of(columns, word, first + 3)
        carry0 = carry1 = carry2 = carry3 = splat(-1)
        start, stop = max(first + band[0], 0), min(first + 4 + band[1], columns.width)
        for at in range(start * PLANE_BYTES, stop * PLANE_BYTES, PLANE_BYTES):
            step, carry0 = _cell(load(steps, at), carry0, load(letters, row0 + at))
            step, carry1 = _cell(step, carry1, load(letters, row1 + at))
            step, carry2 = _cell(step, carry2, load(letters, row2 + at))
            step, carry3 = _cell(step, carry3, load(letters, row3 + at))
            store(steps, at, step)
    count_steps(columns, columns.width, counts)
