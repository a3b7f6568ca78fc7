"""Count the features that one string shares with each of 512 others, a bit for each.

A tile of rows has one 64-byte plane for each feature, whose bits say which rows hold it. Adding a
query's planes with carry-save adders counts for all the rows at once. Plane 0 stays empty.

The counts come out as planes too, one for each binary digit.
"""

import numpy as np

from retold.runtime.arrays import Array, Bytes, Ids, Rows
from retold.runtime.jit import bare_kernel, inline
from retold.runtime.lanes import (
    Lanes,
    load,
    load_half,
    opaque,
    splat,
    splat_half,
    store,
    store_bytes,
)

TILE = 512
PLANE_BYTES = 64
# Features are added this many at a time, so a query's list is padded with the empty plane.
STEP = 8
MOST_FEATURES = 60_000
DIGITS = 16

HALF = PLANE_BYTES // 2  # Half a plane at a time keeps the adders in registers.


def new_planes(planes: int) -> Bytes:
    """Empty planes, each in a cache line of its own."""
    memory = np.zeros((planes + 1) * PLANE_BYTES, np.uint8)
    start = -memory.ctypes.data % PLANE_BYTES
    return memory[start : start + planes * PLANE_BYTES]


@inline
def mark(planes: Bytes, plane: int, lane: int) -> None:
    """Bits are laid out so that unpack_counts leaves the counts in lane order."""
    planes[np.uint64(plane * PLANE_BYTES + (lane & 63))] |= np.uint8(1 << (lane >> 6))


@inline
def lane_of(bit: int) -> int:
    return (bit & 7) << 6 | bit >> 3


@bare_kernel
def fill_planes(planes: Bytes, features: Rows, rows: Ids) -> None:
    for lane in range(rows.size):
        for plane in features.values[
            features.offsets[rows[lane]] : features.offsets[rows[lane] + 1]
        ]:
            mark(planes, plane, lane)
    for at in range(PLANE_BYTES):
        planes[at] = 0


@inline
def _add(total: Lanes, x: Lanes, y: Lanes) -> tuple[Lanes, Lanes]:
    """A full adder for each bit: the sum and the carry."""
    differ = opaque(total ^ x)
    return opaque(differ ^ y), (differ & y) | (~differ & x)


@inline
def _add_four(
    planes: Bytes, features: Array, at: int, ones: Lanes, twos: Lanes
) -> tuple[Lanes, Lanes, Lanes]:
    first = load_half(planes, features[np.uint64(at)] * PLANE_BYTES)
    ones, x = _add(ones, first, load_half(planes, features[np.uint64(at + 1)] * PLANE_BYTES))
    third = load_half(planes, features[np.uint64(at + 2)] * PLANE_BYTES)
    ones, y = _add(ones, third, load_half(planes, features[np.uint64(at + 3)] * PLANE_BYTES))
    twos, fours = _add(twos, x, y)
    return ones, twos, fours


@inline
def count_planes(planes: Bytes, features: Array, digits: Bytes) -> int:
    """Count how many of the features, a multiple of STEP, each lane holds. Give the digits used."""
    used = 8 if features.size < 256 else DIGITS
    for digit in range(8, used):
        store(digits, digit * PLANE_BYTES, splat(0))
    for half in range(0, PLANE_BYTES, HALF):
        part, out = planes[half:], digits[half:]
        b0 = b1 = b2 = b3 = b4 = b5 = b6 = b7 = splat_half(0)
        for start in range(0, features.size, 128):
            # In 128 features a count passes a multiple of 256 at most once, and its top bit falls.
            top = b7
            for at in range(start, min(start + 128, features.size), STEP):
                b0, b1, x = _add_four(part, features, at, b0, b1)
                b0, b1, y = _add_four(part, features, at + 4, b0, b1)
                b2, carry = _add(b2, x, y)
                b3, carry = b3 ^ carry, b3 & carry
                b4, carry = b4 ^ carry, b4 & carry
                b5, carry = b5 ^ carry, b5 & carry
                b6, b7 = b6 ^ carry, b7 ^ (b6 & carry)
            carry = top & ~b7
            for digit in range(8, used):
                held = load_half(out, digit * PLANE_BYTES)
                store(out, digit * PLANE_BYTES, held ^ carry)
                carry = held & carry
        for digit, bits in enumerate((b0, b1, b2, b3, b4, b5, b6, b7)):
            store(out, digit * PLANE_BYTES, bits)
    return used


@inline
def at_least(digits: Bytes, used: int, least: int) -> Lanes:
    """The plane of the lanes whose count reaches least, which must fit in the digits."""
    reached = splat(-1)
    for first in range(0, used, 8):
        for digit in range(8):
            # The carry of adding the count to minus least.
            unwanted = splat((least >> first + digit & 1) - 1)
            _, reached = _add(reached, load(digits, (first + digit) * PLANE_BYTES), unwanted)
    return reached


@inline
def count_at(digits: Bytes, used: int, bit: int) -> int:
    count = 0
    for first in range(0, used, 8):
        for digit in range(8):
            byte = digits[np.uint64((first + digit) * PLANE_BYTES + (bit >> 3))]
            count |= (byte >> (bit & 7) & 1) << digit << first
    return count


@inline
def _swap(x: Lanes, y: Lanes, shift: int, pattern: int) -> tuple[Lanes, Lanes]:
    low = splat_half(pattern)
    return (x & low) | ((y << shift) & ~low), ((x >> shift) & low) | (y & ~low)


@inline
def _swap_pair(digits: Bytes, at: int) -> tuple[Lanes, Lanes]:
    return _swap(load_half(digits, at), load_half(digits, at + PLANE_BYTES), 1, 0x5555555555555555)


@inline
def unpack_counts(digits: Bytes, used: int, counts: Array) -> None:
    """Turn digits into a uint16 for each lane, by transposing eight bits of eight planes."""
    for first in range(0, used * PLANE_BYTES, 8 * PLANE_BYTES):
        for half in range(0, PLANE_BYTES, HALF):
            b0, b1 = _swap_pair(digits, first + half)
            b2, b3 = _swap_pair(digits, first + half + 2 * PLANE_BYTES)
            b4, b5 = _swap_pair(digits, first + half + 4 * PLANE_BYTES)
            b6, b7 = _swap_pair(digits, first + half + 6 * PLANE_BYTES)
            b0, b2 = _swap(b0, b2, 2, 0x3333333333333333)
            b1, b3 = _swap(b1, b3, 2, 0x3333333333333333)
            b4, b6 = _swap(b4, b6, 2, 0x3333333333333333)
            b5, b7 = _swap(b5, b7, 2, 0x3333333333333333)
            b0, b4 = _swap(b0, b4, 4, 0x0F0F0F0F0F0F0F0F)
            b1, b5 = _swap(b1, b5, 4, 0x0F0F0F0F0F0F0F0F)
            b2, b6 = _swap(b2, b6, 4, 0x0F0F0F0F0F0F0F0F)
            b3, b7 = _swap(b3, b7, 4, 0x0F0F0F0F0F0F0F0F)
            for bit, counted in enumerate((b0, b1, b2, b3, b4, b5, b6, b7)):
                store_bytes(counts, 64 * bit + half, counted, first)
