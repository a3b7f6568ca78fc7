"""Several slots for each hash, as Bloom filters and Count-Min need them."""

from collections.abc import Iterator

import numpy as np

from retold.runtime.arrays import Hashes
from retold.runtime.jit import bare_kernel
from retold.sketches.items import high_product

_STEP = np.uint64(0xD1342543DE82EF95)
_BLOCK = 1 << 13


@bare_kernel
def fill_slots(hashes: Hashes, size: int, slots: Hashes) -> None:
    multiplier = np.uint64(1)
    for probe in range(slots.shape[0]):
        for item in range(hashes.size):
            slots[probe, item] = high_product(hashes[item] * multiplier, np.uint64(size))
        multiplier *= _STEP


def spread(hashes: Hashes, probes: int, size: int) -> Hashes:
    """A row of slots in range(size) for each probe, with a column for each hash."""
    slots = np.empty((probes, hashes.size), np.uint64)
    fill_slots(hashes, size, slots)
    return slots


def spread_blocks(hashes: Hashes, probes: int, size: int) -> Iterator[Hashes]:
    """The slots of as many hashes at a time as stay in the cache. There is always one block."""
    for start in range(0, max(hashes.size, 1), _BLOCK):
        yield spread(hashes[start : start + _BLOCK], probes, size)
