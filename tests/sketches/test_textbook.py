"""Worked examples, with their hash values given straight to the kernels."""

import numpy as np
import pytest

from retold.sketches import DGIM, MisraGries
from retold.sketches.bloom import false_positives, find_bits, set_bits
from retold.sketches.count_min import count_slots, least_counts
from retold.sketches.minhash import EMPTY, enter


def slots(words, hashes, size):
    return np.array([[hash(word) % size for word in words] for hash in hashes], np.uint64)


def position(letter):
    return ord(letter) - ord("a")


def test_dgim():
    sketch = DGIM(60, error=0.5)
    start = [(16, 148), (8, 162), (8, 177), (4, 183), (2, 192), (1, 197), (1, 200)]
    for size, end in start:
        level = size.bit_length() - 1
        sketch._ends[level * sketch._ring + sketch._made[level]] = end
        sketch._made[level] += 1
    sketch._now = 200
    assert sketch.buckets() == start
    sketch.update([0, 1] * 5)
    assert sketch.buckets() == [
        (8, 162),
        (8, 177),
        (4, 183),
        (4, 200),
        (2, 204),
        (2, 208),
        (1, 210),
    ]


def test_bloom():
    hashes = [lambda word: sum(map(position, word)), len]
    bits, found = np.zeros(1, np.uint8), np.empty(4, bool)
    set_bits(bits, slots(["hi", "big", "data"], hashes, 7))
    find_bits(bits, slots(["hi", "big", "data", "spark"], hashes, 7), found)
    assert found.tolist() == [True, True, True, False]
    assert false_positives(size=7, probes=2, items=3) == pytest.approx(0.3313, abs=1e-4)


def test_count_min():
    hashes = [lambda word: 2 * len(word), len, lambda word: position(word[0])]
    counters = np.zeros((3, 5), np.int64)
    count_slots(counters, slots(["big", "data", "data", "set", "data", "analytics"], hashes, 5))
    assert least_counts(counters, slots(["data"], hashes, 5)).tolist() == [4]


def test_misra_gries():
    sketch = MisraGries(1 / 3).update([1, 1, 2, 3, 4, 5, 1, 1, 1, 5, 3, 3, 1, 1, 2])
    assert [row.item for row in sketch.top()] == [1]


def test_minhash():
    def signature(items):
        least = np.full(2, EMPTY)
        for x in items:
            for slot, value in enumerate([(x + 1) % 5, (3 * x + 1) % 5]):
                enter(least, slot, np.uint32(value))
        return tuple(least)

    sets = [{0, 3}, {2}, {1, 3, 4}, {0, 2, 3}]
    assert list(map(signature, sets)) == [(1, 0), (3, 2), (0, 0), (1, 0)]
