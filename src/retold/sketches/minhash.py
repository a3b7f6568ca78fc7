"""MinHash: two sets agree in a slot as often as their Jaccard similarity.

This is Fast Similarity Sketching (Dahlgaard, Knudsen and Thorup, 2017). In each round an item
enters one slot, not all, and rounds go on only until every slot is filled.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from retold.runtime.arrays import Rows
from retold.runtime.bits import mix
from retold.runtime.jit import inline, kernel

EMPTY = np.uint32(0xFFFFFFFF)

# A value is its round and then 27 random bits, so an earlier round always wins.
_ROUNDS = 30
_RANDOM_BITS = np.uint64(27)
_HALF = np.uint64(32)


@inline
def _value(turn: int, bits: np.uint64) -> np.uint32:
    return np.uint32(np.uint64(turn) << _RANDOM_BITS | np.uint64(np.uint32(bits)) >> np.uint64(5))


@inline
def enter(least: NDArray[np.uint32], slot: Any, value: np.uint32) -> bool:
    """Offer a slot a value, and say whether it had none."""
    before = least[slot]
    least[slot] = min(before, value)
    return bool(before == EMPTY)


@kernel
def minhash(sets: Rows, slots: int, seed: int) -> NDArray[np.uint32]:
    """Give a row of minima for each row of well-mixed 64-bit hashes.

    Order and repeats change nothing, and the sketch of a union is the minimum of the sketches.
    """
    offsets, hashes = sets
    multipliers = np.empty(_ROUNDS + slots, np.uint64)
    for at in range(multipliers.size):
        multipliers[at] = mix(mix(seed) + np.uint64(at)) | np.uint64(1)
    minima = np.empty((offsets.size - 1, slots), np.uint32)
    for row in range(offsets.size - 1):
        first, last = np.uint64(offsets[row]), np.uint64(offsets[row + 1])
        least = minima[row]
        least[:] = EMPTY
        empty = slots
        for turn in range(_ROUNDS):
            multiplier = multipliers[turn]
            for item in range(first, last):
                bits = hashes[item] * multiplier
                entered = (bits >> _HALF) * np.uint64(slots) >> _HALF
                empty -= enter(least, entered, _value(turn, bits))
            if not empty:
                break
        for slot in range(slots if empty else 0):  # A small set leaves some slots to fill.
            if least[slot] == EMPTY:
                for item in range(first, last):
                    bits = hashes[item] * multipliers[_ROUNDS + slot] >> _HALF
                    enter(least, slot, _value(_ROUNDS, bits))
    return minima
