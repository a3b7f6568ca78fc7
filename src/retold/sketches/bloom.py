"""Bloom filters (Bloom, 1970), and counting ones that can forget (Fan and others, 2000)."""

import math
from abc import abstractmethod
from typing import Self

import numpy as np

from retold.runtime.arrays import Bools, Bytes, Hashes
from retold.runtime.errors import InputError
from retold.runtime.jit import bare_kernel, kernel
from retold.sketches.base import HashSketch, fraction, whole, zeros
from retold.sketches.items import (
    Items,
    as_column,
    hash_column,
    hash_content,
    hash_item,
    map_hashes,
    with_repeats,
)
from retold.sketches.slots import fill_slots, spread, spread_blocks

_THREE, _SEVEN, _ONE = np.uint64(3), np.uint64(7), np.uint64(1)
_FULL = 255


@bare_kernel
def set_bits(bits: Bytes, slots: Hashes) -> None:
    for probe in range(slots.shape[0]):
        for item in range(slots.shape[1]):
            slot = slots[probe, item]
            bits[slot >> _THREE] |= _ONE << (slot & _SEVEN)


@bare_kernel
def find_bits(bits: Bytes, slots: Hashes, found: Bools) -> None:
    for probe in range(slots.shape[0]):
        for item in range(found.size):
            slot = slots[probe, item]
            is_set = np.uint64(bits[slot >> _THREE]) >> (slot & _SEVEN) & _ONE > 0
            found[item] = is_set & (found[item] | (probe == 0))


@bare_kernel
def _find_then_set(bits: Bytes, slots: Hashes, found: Bools) -> None:
    for item in range(found.size):
        every = _ONE
        for probe in range(slots.shape[0]):
            slot = slots[probe, item]
            every &= np.uint64(bits[slot >> _THREE]) >> (slot & _SEVEN)
            bits[slot >> _THREE] |= _ONE << (slot & _SEVEN)
        found[item] = every


@kernel
def _find_one(bits: Bytes, content: bytes, seed: int, probes: int) -> bool:
    hashes, slots = np.empty(1, np.uint64), np.empty((probes, 1), np.uint64)
    found = np.empty(1, np.bool_)
    hash_content(content, seed, hashes)
    fill_slots(hashes, 8 * bits.size, slots)
    find_bits(bits, slots, found)
    return bool(found[0])


@bare_kernel
def _step_counters(counters: Bytes, slots: Hashes, step: int) -> bool:
    """Say whether no counter had to go below zero. A full one has lost count, and stays full."""
    for probe in range(slots.shape[0]):
        for item in range(slots.shape[1]):
            count = np.int64(counters[slots[probe, item]])
            if count + step < 0:
                return False
            counters[slots[probe, item]] = count + step * (count < _FULL)
    return True


def false_positives(size: int, probes: int, items: int) -> float:
    return (1 - math.exp(-probes * items / size)) ** probes


class _Filter(HashSketch):
    _STATE = ("_total", "_cells")
    _SLOTS_IN_A_BYTE: int

    def __init__(self, capacity: int, error: float = 0.01, *, seed: int = 0) -> None:
        """Hold `capacity` distinct items with false positives at a rate of `error`."""
        capacity, error = whole("capacity", capacity, 1), fraction("error", error)
        super().__init__(capacity=capacity, error=error, seed=seed)
        self._probes = max(1, round(-math.log2(error)))
        slots = -self._probes * capacity / math.log1p(-(error ** (1 / self._probes)))
        # The spare word is for tiny filters, where the formula promises too much.
        self._size = 64 * (math.ceil(slots / 64) + 1)
        self._cells = zeros(self._size // self._SLOTS_IN_A_BYTE, np.uint8)

    @abstractmethod
    def _find(self, slots: Hashes) -> Bools: ...

    @abstractmethod
    def _slots_in_use(self) -> int: ...

    def contains_hashes(self, hashes: Hashes) -> Bools:
        self._settle()
        blocks = spread_blocks(hashes, self._probes, self._size)
        return np.concatenate([self._find(slots) for slots in blocks])

    def contains(self, items: Items) -> Bools:
        """For each item, False if it was never added and True if it probably was."""
        self._settle()
        return np.concatenate(map_hashes(self.contains_hashes, as_column(items), self._seed))

    def __contains__(self, item: object) -> bool:
        self._settle()
        return bool(self._find(spread(hash_item(item, self._seed), self._probes, self._size))[0])

    def expected_rate(self, items: int) -> float:
        """The false-positive rate to expect once it holds so many distinct items."""
        return false_positives(self._size, self._probes, items)

    def false_positive_rate(self) -> float:
        """The chance, as the filter now stands, that it claims an item that was never added."""
        self._settle()
        return (self._slots_in_use() / self._size) ** self._probes


class BloomFilter(_Filter):
    """A set that never misses a member, and seldom claims a stranger."""

    _SLOTS_IN_A_BYTE = 8

    def _absorb(self, hashes: Hashes) -> None:
        for slots in spread_blocks(hashes, self._probes, self._size):
            set_bits(self._cells, slots)

    def _find(self, slots: Hashes) -> Bools:
        found = np.empty(slots.shape[1], np.bool_)
        find_bits(self._cells, slots, found)
        return found

    def _slots_in_use(self) -> int:
        return int(np.bitwise_count(self._cells).sum())

    def _merge(self, other: Self) -> None:
        self._cells |= other._cells

    def __contains__(self, item: object) -> bool:
        if type(item) is str and item.isascii() and not self._pending:  # One call, not three.
            return _find_one(self._cells, item.encode(), self._seed, self._probes)
        return super().__contains__(item)

    def repeats_among(self, hashes: Hashes) -> Bools:
        """Add hashes in order, and say of each whether it was probably there already."""
        self._settle()
        self._total = self._room_for(hashes.size)
        found = np.empty(hashes.size, np.bool_)
        _find_then_set(self._cells, spread(hashes, self._probes, self._size), found)
        return found


class CountingBloomFilter(_Filter):
    """A Bloom filter with a byte for each bit, so that items can be removed."""

    _SLOTS_IN_A_BYTE = 1

    def _absorb(self, hashes: Hashes) -> None:
        for slots in spread_blocks(hashes, self._probes, self._size):
            _step_counters(self._cells, slots, 1)

    def _find(self, slots: Hashes) -> Bools:
        return np.asarray(self._cells[slots].all(axis=0))

    def _slots_in_use(self) -> int:
        return int(np.count_nonzero(self._cells))

    def _merge(self, other: Self) -> None:
        self._cells += np.minimum(other._cells, _FULL - self._cells)

    def _remove(self, hashes: Hashes) -> None:
        self._settle()
        slots = spread(hashes, self._probes, self._size)
        before = self._cells[slots]
        if hashes.size > self._total or not _step_counters(self._cells, slots, -1):
            self._cells[slots] = before
            raise InputError("An item was not added as often as it is removed. Nothing changed.")
        self._total -= hashes.size

    def remove(self, item: object) -> None:
        """Undo one `add`. Removing a false positive would make the filter miss true members."""
        self._remove(hash_item(item, self._seed))

    def subtract(self, items: Items) -> None:
        """Undo an `update`."""
        self._remove(hash_column(as_column(with_repeats(items)), self._seed))
