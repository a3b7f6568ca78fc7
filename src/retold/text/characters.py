"""Strings as rows of code points."""

import numpy as np
import polars as pl

from retold.runtime.arrays import Rows, offsets_of


def code_points(texts: pl.Series) -> Rows:
    """Pack strings, none of them null, as uint32 code points."""
    joined = bytearray(texts.str.join("").item(), "utf-32-le")
    return Rows(offsets_of(texts.str.len_chars().to_numpy()), np.frombuffer(joined, np.uint32))
