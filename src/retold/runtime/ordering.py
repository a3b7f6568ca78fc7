"""Sort by columns of small numbers, such as rows and offsets, in time linear in their size."""

import numpy as np

from retold.runtime.arrays import Array, Ids
from retold.runtime.jit import bare_kernel


@bare_kernel
def _distribute(keys: Ids, order: Ids, slots: Ids, out: Ids) -> None:
    for key in keys:
        slots[np.uint32(key + 1)] += 1
    for key in range(1, slots.size):
        slots[key] += slots[key - 1]
    for at in order:
        key = np.uint32(keys[np.uint32(at)])
        out[np.uint32(slots[key])] = at
        slots[key] += 1


def stable_order(*columns: Array) -> Ids:
    """Give the positions that sort by the first column, then the next. No value is negative."""
    order = np.arange(columns[0].size, dtype=np.int32)
    for column in reversed(columns):
        keys = np.require(column, np.int32, ("C", "W"))
        if keys.min(initial=0) < 0:
            raise ValueError("Cannot sort by negative numbers.")
        slots, out = np.zeros(keys.max(initial=0) + 2, np.int32), np.empty_like(order)
        _distribute(keys, order, slots, out)
        order = out
    return order
