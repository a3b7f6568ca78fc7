"""Drop the pairs of a block that cannot reach their floor, without scoring them.

Two counts bound a measure from above: the letters that two strings share, and how many of those
can stand in the same order, or stay unedited. A measure says in its own file what follows.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from retold.measures.columns import Columns, fill_columns
from retold.measures.planes import MOST_FEATURES, TILE, at_least, count_planes, unpack_counts
from retold.measures.spelling import Spelling, letter, word_of
from retold.runtime.arrays import Array, Bytes, Floats, Ids, Rows
from retold.runtime.bits import trailing_zeros
from retold.runtime.jit import inline
from retold.runtime.lanes import any_set, nonzero

type Real = np.float32
type Costs = tuple[Real, Real, Real]

LONGEST_IN_ORDER = 4096  # A tile's columns take 16 kB for each position.

_ROUNDING = 1e-5  # Bounds are worked out in single precision.
# What the two counts cost for one query and tile, in scores of one pair.
_SHARED_COST = 3
_IN_ORDER_COST = 32


class Pair(NamedTuple):
    """What is known of a pair: upper bounds, but for the lengths."""

    length_a: Real
    length_b: Real
    prefix: Real  # Up to four.
    shared: Real
    in_order: Real


class Tile(NamedTuple):
    rows: Ids  # By rising length.
    floors: Array
    planes: Bytes
    columns: Columns
    lengths: Array
    openings: Array
    shared: Array
    in_order: Array
    kept: Bytes
    digits: Bytes


class Block(NamedTuple):
    """Queries against a tile. The pairs that are kept go to a and b."""

    spelling: Spelling
    features: Rows
    costs: Costs
    queries: Ids
    floors: Floats
    tile: Tile
    a: Ids
    b: Ids


@inline
def _opening(word: Array) -> np.uint32:
    packed = 0
    for at in range(min(word.size, 4)):
        packed |= letter(word[at]) << 8 * at
    return np.uint32(packed)


@inline
def _keep(
    block: Block, query: int, in_order: Array, may_reach: Callable[[Costs, Pair, Real], bool]
) -> int:
    """Mark the lanes that may reach their floor or the query's, and count them."""
    tile, word = block.tile, word_of(block.spelling, block.queries[query])
    length, opening = np.float32(word.size), _opening(word)
    floor = np.float32(block.floors[query])
    uncounted = np.float32(max(word.size - MOST_FEATURES, 0))
    for lane in range(tile.rows.size):
        differ = np.uint32(opening ^ tile.openings[lane])
        prefix = np.float32(differ == 0)
        for bits in (8, 16, 24):
            prefix += np.float32(np.uint32(differ << bits) == 0)
        shared = np.float32(tile.shared[lane]) + uncounted
        shared = shared if shared < tile.lengths[lane] else tile.lengths[lane]
        ordered = np.float32(in_order[lane]) + uncounted
        pair = Pair(length, tile.lengths[lane], prefix, shared, ordered)
        least = floor if floor < tile.floors[lane] else tile.floors[lane]
        tile.kept[lane] = may_reach(block.costs, pair, least - np.float32(_ROUNDING))
    kept = np.int32(0)
    for lane in range(tile.rows.size):
        kept = np.int32(kept + tile.kept[lane])
    return int(kept)


@inline
def _fewest_shared(
    block: Block,
    lengths: tuple[int, int, int],
    floor: Real,
    may_reach: Callable[[Costs, Pair, Real], bool],
) -> int:
    """The letters that a query must share with a lane to reach the floor. Over its length if none.

    For a given count, a bound is highest at the tile's shortest or at the query's own length.
    """
    length, shortest, longest = lengths
    nearest = min(max(length, shortest), longest)
    low, high = 0, min(length, longest) + 1
    while low < high:
        count = (low + high) // 2
        reached = False
        for other in (max(shortest, count), nearest):
            shared = np.float32(count)
            pair = Pair(np.float32(length), np.float32(other), np.float32(4), shared, shared)
            reached |= may_reach(block.costs, pair, floor)
        low, high = (low, count) if reached else (count + 1, high)
    return low if low <= min(length, longest) else length + 1


@inline
def screen_block(
    block: Block,
    may_reach: Callable[[Costs, Pair, Real], bool],
    band: Callable[[int, int, int, float], tuple[int, int]],
    count: Callable[[Columns, Array, tuple[int, int], Array, Array], None],
) -> tuple[int, int]:
    """Write the pairs that may reach a floor. Give their number, and the cost of finding them.

    band(length, shortest, longest, floor) bounds how far a character of the query can move, left
    and right, in a pair that reaches the floor. count makes the second count within that band.
    """
    tile, features = block.tile, block.features
    lowest = np.inf
    for lane in range(tile.rows.size):
        word = word_of(block.spelling, tile.rows[lane])
        tile.lengths[lane], tile.openings[lane] = word.size, _opening(word)
        lowest = min(lowest, tile.floors[lane])
    shortest = word_of(block.spelling, tile.rows[0]).size
    longest = word_of(block.spelling, tile.rows[-1]).size
    has_columns = False
    pairs = cost = fewest = 0
    asked = (-1, np.float32(0))
    for query in range(block.queries.size):
        row = block.queries[query]
        word = word_of(block.spelling, row)
        floor = np.float32(min(block.floors[query], lowest) - _ROUNDING)
        if asked != (word.size, floor):
            asked = (word.size, floor)
            fewest = _fewest_shared(block, (word.size, shortest, longest), floor, may_reach)
        if fewest > word.size:
            continue
        sought = features.values[features.offsets[row] : features.offsets[row + 1]]
        used = count_planes(tile.planes, sought[:MOST_FEATURES], tile.digits)
        cost += _SHARED_COST
        if word.size <= MOST_FEATURES and not any_set(at_least(tile.digits, used, fewest)):
            continue
        unpack_counts(tile.digits, used, tile.shared)
        kept = _keep(block, query, tile.shared, may_reach)
        if kept > _IN_ORDER_COST and longest <= LONGEST_IN_ORDER:
            if not has_columns:
                fill_columns(tile.columns, block.spelling, tile.rows)
                has_columns = True
            shifts = band(word.size, shortest, longest, float(floor))
            count(tile.columns, word, shifts, tile.lengths, tile.in_order)
            kept = _keep(block, query, tile.in_order, may_reach)
            cost += _IN_ORDER_COST
        for first in range(0, TILE if kept else 0, 64):
            lanes = nonzero(tile.kept, first)
            while lanes:
                block.a[pairs], block.b[pairs] = row, tile.rows[first + trailing_zeros(lanes)]
                pairs += 1
                lanes &= lanes - np.uint64(1)
    return pairs, cost
