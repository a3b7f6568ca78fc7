"""Three ways to keep counters for only the frequent hashes of a stream.

Each kernel works on the first `size` counters, and gives the new size and floor. A counter's count
is certain, and the truth is at most its error more. A hash with no counter came at most `floor`
times.
"""

from typing import Any

import numpy as np

from retold.runtime.arrays import Array, Hashes, Ids
from retold.runtime.jit import bare_kernel, inline

# `label` says where the caller finds the item. `next` chains the counters of one bucket.
COUNTER = np.dtype(
    [("key", "u8"), ("count", "i8"), ("error", "i8"), ("label", "i4"), ("next", "i4")], align=True
)


@inline
def _bucket(heads: Ids, key: Any) -> Any:
    return key & np.uint64(heads.size - 1)


@inline
def _link(counters: Array, heads: Ids, at: int) -> None:
    bucket = _bucket(heads, counters[at]["key"])
    counters[at]["next"], heads[bucket] = heads[bucket], at


@inline
def _unlink(counters: Array, heads: Ids, at: int) -> None:
    bucket = _bucket(heads, counters[at]["key"])
    before = heads[bucket]
    if before == at:
        heads[bucket] = counters[at]["next"]
        return
    while counters[before]["next"] != at:
        before = counters[before]["next"]
    counters[before]["next"] = counters[at]["next"]


@inline
def _count(counters: Array, heads: Ids, key: Any) -> bool:
    """Count a key if it has a counter."""
    at = heads[_bucket(heads, key)]
    while at >= 0:
        if counters[at]["key"] == key:
            counters[at]["count"] += 1
            return True
        at = counters[at]["next"]
    return False


@inline
def _open(counters: Array, heads: Ids, at: int, key: Any, floor: int, label: int) -> None:
    counter = counters[at]
    counter["key"], counter["count"], counter["error"], counter["label"] = key, 1, floor, label
    _link(counters, heads, at)


@inline
def _ceiling(counters: Array, at: int) -> Any:
    return counters[at]["count"] + counters[at]["error"]


@bare_kernel
def keep_above(counters: Array, heads: Ids, size: int, floor: int) -> int:
    """Drop the counters that may be no higher than the floor, and chain the rest afresh."""
    for bucket in range(heads.size):
        heads[bucket] = -1
    kept = 0
    for at in range(size):
        if _ceiling(counters, at) > floor:
            counters[kept] = counters[at]
            _link(counters, heads, kept)
            kept += 1
    return kept


@bare_kernel
def misra_gries(
    counters: Array, heads: Ids, size: int, floor: int, hashes: Hashes, k: int, seen: int
) -> tuple[int, int]:
    for row in range(hashes.size):
        if _count(counters, heads, hashes[row]):
            continue
        if size < k - 1:
            _open(counters, heads, size, hashes[row], floor, row)
            size += 1
        else:  # Raising the floor is the paper's decrement of every counter.
            floor += 1
            size = keep_above(counters, heads, size, floor)
    return size, floor


@bare_kernel
def lossy_counting(
    counters: Array, heads: Ids, size: int, floor: int, hashes: Hashes, k: int, seen: int
) -> tuple[int, int]:
    until_boundary = k - seen % k
    for row in range(hashes.size):
        if not _count(counters, heads, hashes[row]):
            _open(counters, heads, size, hashes[row], floor, row)
            size += 1
        until_boundary -= 1
        if not until_boundary:
            floor, until_boundary = (seen + row + 1) // k, k
            size = keep_above(counters, heads, size, floor)
    return size, floor


@bare_kernel
def space_saving(
    counters: Array, heads: Ids, size: int, floor: int, hashes: Hashes, k: int, seen: int
) -> tuple[int, int]:
    # One pass finds every counter at the floor, and the floor rises at most once in k items.
    victim = 0
    for row in range(hashes.size):
        if _count(counters, heads, hashes[row]):
            continue
        if size < k:
            _open(counters, heads, size, hashes[row], floor, row)
            size += 1
            continue
        while _ceiling(counters, victim) > floor:
            victim += 1
            if victim == k:
                victim, floor = 0, _ceiling(counters, 0)
                for at in range(k):
                    floor = min(floor, _ceiling(counters, at))
        _unlink(counters, heads, victim)
        _open(counters, heads, victim, hashes[row], floor, row)
    return size, floor
