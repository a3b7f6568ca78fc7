"""Levenshtein similarity with a cost for each kind of edit that turns a into b."""

from collections.abc import Sequence
from typing import Any, override

import numpy as np
import polars as pl

from retold.measures.edits import EditMeasure
from retold.measures.screen import Block, Costs, Pair, Real, screen_block
from retold.measures.spelling import Spelling, word_of
from retold.measures.subsequence import count_in_order
from retold.runtime.arrays import Array, Floats, Ids
from retold.runtime.errors import InputError
from retold.runtime.jit import bare_kernel, inline


@inline
def _cost_keeping(costs: Any, length_a: Any, length_b: Any, kept: Any) -> Any:
    """The least that an alignment costs if it keeps so many characters."""
    insert, delete, substitute = costs
    replace = substitute if substitute < insert + delete else insert + delete
    if length_a < length_b:
        return (length_b - length_a) * insert + (length_a - kept) * replace
    return (length_a - length_b) * delete + (length_b - kept) * replace


@inline
def _distance(a: Array, b: Array, costs: tuple[int, int, int], table: Array) -> int:
    """Fill the table by anti-diagonals, whose cells do not depend on each other. b is reversed."""
    insert, delete, substitute = np.int32(costs[0]), np.int32(costs[1]), np.int32(costs[2])
    for diagonal in range(a.size + b.size + 1):
        now, last, before = (
            table[diagonal % 3],
            table[(diagonal + 2) % 3],
            table[(diagonal + 1) % 3],
        )
        start, stop = max(diagonal - b.size, 1), min(diagonal, a.size + 1)
        for step in range(stop - start):
            at, above = np.uint64(start + step), np.uint64(start + step - 1)
            differ = a[above] != b[np.uint64(b.size - diagonal + start + step)]
            across = np.int32(before[above] + (substitute if differ else np.int32(0)))
            now[at] = min(across, np.int32(last[at] + insert), np.int32(last[above] + delete))
        now[0] = diagonal * insert
        if diagonal <= a.size:
            now[diagonal] = diagonal * delete
    return table[(a.size + b.size) % 3, a.size]  # type: ignore[no-any-return]


@bare_kernel
def _score(
    spelling: Spelling,
    pairs: tuple[Ids, Ids, Floats],
    costs: tuple[int, int, int],
    table: Array,
    backwards: Array,
) -> None:
    rows_a, rows_b, scores = pairs
    for pair in range(scores.size):
        a, b = word_of(spelling, rows_a[pair]), word_of(spelling, rows_b[pair])
        for at in range(b.size):
            backwards[b.size - 1 - at] = b[at]
        most = _cost_keeping(costs, a.size, b.size, 0)
        scores[pair] = (most - _distance(a, backwards[: b.size], costs, table)) / most


@inline
def _may_reach(costs: Costs, pair: Pair, floor: Real) -> bool:
    kept = pair.in_order if pair.in_order < pair.shared else pair.shared
    most = _cost_keeping(costs, pair.length_a, pair.length_b, np.float32(0))
    return bool(most - _cost_keeping(costs, pair.length_a, pair.length_b, kept) >= floor * most)


@inline
def _band(length: int, shortest: int, longest: int, floor: float) -> tuple[int, int]:
    return -length, longest


@bare_kernel
def _screen_block(block: Block) -> tuple[int, int]:
    return screen_block(block, _may_reach, _band, count_in_order)


class WeightedLevenshtein(EditMeasure):
    _screen_block = staticmethod(_screen_block)

    def __init__(self, texts: pl.Series, costs: Sequence[int] = (1, 1, 2)) -> None:
        whole = all(cost in range(101) for cost in costs)
        if len(costs) != 3 or not whole or costs[2] == 0 or costs[0] + costs[1] == 0:
            raise InputError(
                "costs must be three whole numbers up to 100, for an insertion, a deletion and a "
                f"substitution, such as 1,1,2. Only one of the first two may be 0. Got {costs}."
            )
        super().__init__(texts)
        insert, delete, substitute = self._whole_costs = int(costs[0]), int(costs[1]), int(costs[2])
        self.costs = np.float32(insert), np.float32(delete), np.float32(substitute)
        self.symmetric = insert == delete

    @override
    def score(self, a: Ids, b: Ids) -> Floats:
        scores = np.empty(len(a))
        table = np.zeros((3, self.lengths[a].max(initial=0) + 1), np.int32)
        backwards = np.zeros(self.lengths[b].max(initial=0), self.spelling.symbols.dtype)
        _score(self.spelling, (a, b, scores), self._whole_costs, table, backwards)
        return scores
