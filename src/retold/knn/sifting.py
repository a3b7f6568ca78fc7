"""The kernel that picks each query's candidates by the features that they share with it."""

import math
from typing import NamedTuple

import numpy as np

from retold.measures.planes import (
    DIGITS,
    MOST_FEATURES,
    PLANE_BYTES,
    STEP,
    TILE,
    at_least,
    count_at,
    count_planes,
    lane_of,
    new_planes,
)
from retold.runtime.arrays import Array, Bools, Bytes, Hashes, Ids, Ints, Rows
from retold.runtime.bits import trailing_zeros
from retold.runtime.jit import bare_kernel, inline
from retold.runtime.lanes import WORDS, store
from retold.runtime.prefetch import prefetch

_LEVELS = 2048
_LEVELS_IN_ONE = 384  # No estimate is as high as five.
_SAMPLED_CANDIDATES = 32
_FEWEST_SAMPLED_TILES = 12
_SPARE = 1.2  # A cut from a sample is set lower, so that few lists end up short.


class Targets(NamedTuple):
    """By rising length. planes has a row for each tile."""

    planes: Bytes
    lengths: Ids
    common: Bools  # The planes that nearly every target holds: counting them would tell nothing.
    by_shorter: float


class _Queries(NamedTuple):
    features: Rows
    stops: Ints  # Where each row's features end, once the common ones are taken out.
    assumed: Ints  # What is added to each count.
    lengths: Ints


class Lists(NamedTuple):
    """Each query's candidates, as positions among the targets, and their estimates."""

    positions: Ids
    levels: Array
    sizes: Ints


class _Scratch(NamedTuple):
    cuts: Ints  # Only a level above a query's cut can enter its list.
    histogram: Ids
    digits: Bytes
    reached: Hashes


@bare_kernel
def _drop_common(queries: _Queries, common: Bools) -> None:
    offsets, values = queries.features
    for query in range(queries.lengths.size):
        kept = offsets[query]
        for at in range(offsets[query], min(offsets[query + 1], offsets[query] + MOST_FEATURES)):
            plane, values[at] = values[at], 0
            queries.assumed[query] += common[plane]
            if plane > 0 and not common[plane]:
                values[kept] = plane
                kept += 1
        queries.stops[query] = kept + -kept % STEP


@inline
def _trim(lists: Lists, scratch: _Scratch, query: int, depth: int) -> None:
    """Keep the depth best, and of equals the first found."""
    positions, levels = lists.positions[query], lists.levels[query]
    size, cut = lists.sizes[query], 0
    for at in range(size):
        scratch.histogram[levels[at]] += 1
        cut = max(cut, levels[at])
    while scratch.histogram[cut] < depth:
        depth -= scratch.histogram[cut]
        cut -= 1
    kept = 0
    for at in range(size):
        level = levels[at]
        scratch.histogram[level] = 0
        positions[np.uint64(kept)], levels[np.uint64(kept)] = positions[at], level
        depth -= level == cut
        kept += (level > cut) | ((level == cut) & (depth >= 0))
    lists.sizes[query], scratch.cuts[query] = kept, cut


@inline
def _levels_in_a_count(targets: Targets, length: int, position: int) -> np.float32:
    other = targets.lengths[np.uint64(position)]
    longer, shorter = np.float32(max(length, other)), np.float32(min(length, other))
    weights = shorter + np.float32(targets.by_shorter) * longer
    return np.float32(_LEVELS_IN_ONE) * weights / (longer * shorter)


@inline
def _sift_tile(
    targets: Targets, tile: int, queries: _Queries, query: int, lists: Lists, scratch: _Scratch
) -> None:
    length, assumed, cut = queries.lengths[query], queries.assumed[query], scratch.cuts[query]
    sought = queries.features.values[queries.features.offsets[query] : queries.stops[query]]
    needed = math.ceil(np.float32(cut + 1) / _levels_in_a_count(targets, length, tile * TILE))
    least = max(needed - assumed, 0) if cut >= 0 else 0
    if least > sought.size:
        return
    used = count_planes(targets.planes[tile], sought, scratch.digits)
    store(scratch.reached, 0, at_least(scratch.digits, used, least))
    size = lists.sizes[query]
    for word in range(WORDS):
        bits = scratch.reached[word]
        while bits:
            bit = 64 * word + trailing_zeros(bits)
            bits &= bits - np.uint64(1)
            position = tile * TILE + lane_of(bit)
            if position < targets.lengths.size:
                count = np.float32(max(count_at(scratch.digits, used, bit) + assumed, 0))
                level = min(int(count * _levels_in_a_count(targets, length, position)), _LEVELS - 1)
                lists.positions[query, np.uint64(size)] = position
                lists.levels[query, np.uint64(size)] = level
                size += level > cut
    lists.sizes[query] = size


@bare_kernel
def _sift(
    targets: Targets, tiles: Ints, queries: _Queries, depth: int, lists: Lists, scratch: _Scratch
) -> None:
    tile_bytes = targets.planes.shape[1]
    share = min(tile_bytes // PLANE_BYTES // queries.lengths.size + 1, 32) * PLANE_BYTES
    for turn, tile in enumerate(tiles):
        # Queries read planes at random, so each fetches its share of the next tile in order.
        coming = tiles[min(turn + 1, tiles.size - 1)] * tile_bytes
        for query in range(queries.lengths.size):
            for at in range(query * share, (query + 1) * share, PLANE_BYTES):
                prefetch(targets.planes, coming + at)
            _sift_tile(targets, tile, queries, query, lists, scratch)
            if lists.sizes[query] >= 2 * depth:
                _trim(lists, scratch, query, depth)
    for query in range(queries.lengths.size):
        if lists.sizes[query] >= depth:
            _trim(lists, scratch, query, depth)


def sift(targets: Targets, features: Rows, lengths: Ints, assumed: Ints, depth: int) -> Lists:
    """About the depth best targets for each of some queries of like length."""
    count, tiles = len(lengths), np.arange(len(targets.planes))
    queries = _Queries(features, np.zeros(count, np.int64), assumed, lengths)
    _drop_common(queries, targets.common)
    room = (count, 2 * depth + TILE)
    lists = Lists(np.empty(room, np.int32), np.empty(room, np.uint16), np.zeros(count, np.int64))
    scratch = _Scratch(
        np.full(count, -1),
        np.zeros(_LEVELS, np.int32),
        new_planes(DIGITS),
        np.zeros(WORDS, np.uint64),
    )
    # Starting at the queries' own length raises the cut early.
    home = int(targets.lengths.searchsorted(np.int32(lengths[count // 2]))) // TILE
    tiles = np.concatenate([tiles[home:], tiles[:home][::-1]])
    # A sample of the tiles tells how high the cut will end, which spares most of the trimming.
    stride = min(depth // _SAMPLED_CANDIDATES, len(tiles) // _FEWEST_SAMPLED_TILES)
    if stride > 1:
        sampled = (tiles - home) % stride == stride // 2
        _sift(targets, tiles[sampled], queries, int(_SPARE * depth / stride), lists, scratch)
        scratch.cuts[:] = np.maximum(scratch.cuts - 1, -1)
        tiles = tiles[~sampled]
    _sift(targets, tiles, queries, depth, lists, scratch)
    return lists
