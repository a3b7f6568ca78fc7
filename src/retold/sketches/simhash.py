"""SimHash (Charikar, 2002): two vectors' bits differ as often as their angle over pi."""

from typing import Any

import numpy as np

from retold.runtime.arrays import Array, Hashes, Rows
from retold.runtime.bits import mix
from retold.runtime.jit import inline, kernel

_PER_BYTE = 8


@inline
def _add_feature(
    sums: Array, draws: Hashes, rolls: Array, feature: Any, weight: Any, seed: int
) -> None:
    """`draws` is scratch space, and `rolls` its bytes."""
    key = mix(mix(seed) ^ np.uint64(feature))
    for draw in range(draws.size):
        draws[draw] = mix(key + np.uint64(draw))
    for plane in range(sums.size):
        dice = np.int32((rolls[plane] >> 4) + (rolls[plane] & 15))
        sums[plane] += weight * np.float32(np.int32(dice - 15))


@kernel
def project(features: Hashes, planes: int, seed: int) -> Array:
    """The sums whose signs are the signature of one row, with every weight 1."""
    draws, sums = np.empty(planes // _PER_BYTE, np.uint64), np.zeros(planes, np.float32)
    rolls = draws.view(np.uint8)
    for feature in features:
        _add_feature(sums, draws, rolls, feature, np.float32(1), seed)
    return sums


@kernel
def simhash(features: Rows, weights: Array, words: int, seed: int) -> Hashes:
    """Give each row of weighted features a signature of so many 64-bit words.

    A plane's coordinates are each the sum of two dice, which is close to normal. With signs alone,
    the heaviest feature of a short text would decide every bit.
    """
    offsets, values = features
    signatures = np.zeros((offsets.size - 1, words), np.uint64)
    draws = np.empty(words * 64 // _PER_BYTE, np.uint64)
    rolls = draws.view(np.uint8)
    sums = np.empty(words * 64, np.float32)
    for row in range(offsets.size - 1):
        sums[:] = 0
        for at in range(offsets[row], offsets[row + 1]):
            _add_feature(sums, draws, rolls, values[at], np.float32(weights[at]), seed)
        for plane in range(sums.size):
            signatures[row, plane // 64] |= np.uint64(sums[plane] > 0) << np.uint64(plane % 64)
    return signatures
