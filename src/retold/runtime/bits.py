"""Single machine instructions that numba has no word for, and a hash mixer."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from retold.runtime.jit import inline


def _popcount(context: Any, word: Any) -> Any:
    """The number of set bits in a 64-bit word."""
    return types.int64(types.uint64), lambda _, builder, __, args: builder.ctpop(args[0])


def _trailing_zeros(context: Any, word: Any) -> Any:
    """The position of the lowest set bit in a 64-bit word."""
    zero_is_poison = ir.Constant(ir.IntType(1), 0)
    return types.int64(types.uint64), lambda _, b, __, args: b.cttz(args[0], zero_is_poison)


popcount: Any = intrinsic(_popcount)
trailing_zeros: Any = intrinsic(_trailing_zeros)


@inline
def mix(value: Any) -> np.uint64:
    """Scramble 64 bits one to one, with the SplitMix64 finaliser."""
    x = np.uint64(value)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))
