"""Names for the arrays that cross into kernels."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Bools = NDArray[np.bool_]
type Bytes = NDArray[np.uint8]
type Ids = NDArray[np.int32]
type Ints = NDArray[np.int64]
type Hashes = NDArray[np.uint64]
type Floats = NDArray[np.float64]


class Rows(NamedTuple):
    """Rows of unequal length: row i is values[offsets[i] : offsets[i + 1]]."""

    offsets: Ints
    values: Array


def offsets_of(lengths: Array) -> Ints:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets
