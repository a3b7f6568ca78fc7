"""A caller's own function of two strings, as a measure."""

from collections.abc import Callable
from threading import Lock
from typing import override

import numpy as np
import polars as pl

from retold.measures.base import Measure
from retold.runtime.arrays import Floats, Ids
from retold.runtime.errors import InputError


class FunctionMeasure(Measure):
    """The function is taken to be symmetric, and is called from one thread at a time."""

    def __init__(self, texts: pl.Series, function: Callable[[str, str], float]) -> None:
        self._texts = texts.to_list()
        self._function = function
        self._lock = Lock()

    @override
    def score(self, a: Ids, b: Ids) -> Floats:
        # One order for each pair, so that it has one score even if the function is lopsided.
        pairs = zip(np.minimum(a, b).tolist(), np.maximum(a, b).tolist(), strict=True)
        with self._lock:
            found = [self._function(self._texts[x], self._texts[y]) for x, y in pairs]
        scores = np.array(found, np.float64)
        if (wrong := scores[~((scores >= 0) & (scores <= 1))]).size:
            raise InputError(f"A metric function must give a score from 0 to 1, not {wrong[0]}.")
        return scores
