"""One 16-bit running total for every row, and two ways to collect the highest and clear them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from retold.runtime.arrays import Array, Hashes, Ids
from retold.runtime.jit import inline

_COLUMN = 32

_BIN_SHIFT = 6
_BINS = 1 << 16 - _BIN_SHIFT


class Totals(NamedTuple):
    """The totals by row, the rows and values that are collected, and working space."""

    by_row: NDArray[np.uint16]
    rows: Ids
    values: NDArray[np.uint16]
    peaks: NDArray[np.uint16]
    bins: Ids


def new_totals(rows: int) -> Totals:
    size = (rows // _COLUMN + 1) * _COLUMN
    return Totals(
        np.zeros(size, np.uint16),
        np.empty(size, np.int32),
        np.empty(size, np.uint16),
        np.empty(size // _COLUMN, np.uint16),
        np.empty(_BINS, np.int32),
    )


@inline
def _lowest_bin(values: Array, most: int, bins: Ids) -> tuple[int, int]:
    """The bin that the highest `most` values reach down to, and how many of them it holds."""
    if values.size <= most:
        return 0, most
    bins[:] = 0
    for at in range(values.size):
        bins[np.uint16(values[at] >> _BIN_SHIFT)] += 1
    lowest = _BINS - 1
    while bins[lowest] < most:
        most -= bins[lowest]
        lowest -= 1
    return lowest, most


@inline
def collect_listed(totals: Totals, entries: Hashes, least: int, held: int) -> int:
    """Collect from the rows that are the low halves of entries, after those already held."""
    by_row, rows, values, _, _ = totals
    for at in range(entries.size):
        row = np.uint32(entries[at])
        rows[np.uint64(held)], values[np.uint64(held)] = row, by_row[row]
        held += by_row[row] >= least
        by_row[row] = 0
    return held


@inline
def collect_all(totals: Totals, least: int, most: int) -> int:
    """Collect from all rows, laid out in columns: only those with high peaks hold the highest."""
    by_row, rows, values, peaks, bins = totals
    width = np.uint64(peaks.size)
    peaks[:] = 0
    for line in range(0, _COLUMN, 2):
        upper, lower = np.uint64(line) * width, np.uint64(line + 1) * width
        for column in range(np.uint64(0), width):
            peaks[column] = max(peaks[column], by_row[upper + column], by_row[lower + column])
    least = max(least, _lowest_bin(peaks, most, bins)[0] << _BIN_SHIFT)
    held = np.uint64(0)
    for column in range(peaks.size):
        if peaks[column] >= least:
            for row in range(column, by_row.size, peaks.size):
                rows[held], values[held] = row, by_row[np.uint64(row)]
                held += np.uint64(by_row[np.uint64(row)] >= least)
    by_row[:] = 0
    return int(np.int64(held))


@inline
def take_highest(totals: Totals, held: int, most: int, out: Ids) -> int:
    """Write out the collected rows, or the highest `most` of them, and give their number."""
    _, rows, values, _, bins = totals
    lowest, room = _lowest_bin(values[:held], most, bins)
    given = 0
    for at in range(held):
        level = values[at] >> _BIN_SHIFT
        if level > lowest or (level == lowest and room > 0):
            room -= level == lowest
            out[given] = rows[at]
            given += 1
    return given
