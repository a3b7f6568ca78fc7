"""The five similarities of Papadimitriou, Dasdan and Garcia-Molina (2010)."""

import math
from collections.abc import Callable

import numpy as np

from retold.drift.pair import Pair, Side, flow, out_links
from retold.drift.walk import walk
from retold.runtime.arrays import Floats, Hashes, Ids, Rows, offsets_of
from retold.runtime.bits import mix
from retold.runtime.jit import bare_kernel, inline
from retold.runtime.threads import run_tasks
from retold.sketches.minhash import minhash
from retold.sketches.simhash import simhash

SHINGLE = 3
SLOTS = 1024
BITS = 1024
_BUCKETS = 4096


def share(part: float, whole: float) -> float:
    return min(float(part / whole), 1.0) if whole else 0.0


def overlap(pair: Pair) -> float:
    total = pair.old.size + pair.new.size + pair.old.edges + pair.new.edges
    return 1 - share(total - 2 * (pair.shared_vertices + pair.sums.shared), total)


def rank_similarity(pair: Pair) -> float:
    size = pair.nodes.len()
    weights, holders, moves = np.zeros((3, size))
    for snapshot, side, sign in zip((pair.old, pair.new), pair.sides, (1, -1), strict=True):
        weights[side.joint] += snapshot.quality
        holders[side.joint] += 1
        moves += sign * np.append(snapshot.ranks, snapshot.size + 1)[side.own]
    weights /= holders
    longest_move = max(pair.old.size, pair.new.size)
    return 1 - share((weights * moves**2).sum(), weights.sum() * longest_move**2)


def vector_similarity(pair: Pair) -> float:
    return 1 - share(pair.sums.unlikeness, pair.old.edges + pair.new.edges - pair.sums.shared)


@bare_kernel
def _hash_shingles(path: Ids, hashes: Hashes) -> None:
    for start in range(hashes.size):
        value = np.uint64(0)
        for at in range(start, min(start + SHINGLE, path.size)):
            value = mix(value + np.uint64(path[at] + 1))
        hashes[start] = value


def _shingles(pair: Pair) -> list[Hashes]:
    """A walk shorter than a shingle is one shingle."""
    both = []
    for snapshot, side in zip((pair.old, pair.new), pair.sides, strict=True):
        count = max(snapshot.size - SHINGLE + 1, min(snapshot.size, 1))
        both.append(np.empty(count, np.uint64))
        _hash_shingles(side.joint[walk(snapshot)], both[-1])
    return both


def sequence_similarity(pair: Pair, seed: int) -> tuple[float, float]:
    """MinHash's estimate, and the Jaccard similarity itself."""
    old, new = _shingles(pair)
    hashes = np.concatenate([old, new])
    minima = minhash(Rows(offsets_of(np.array([old.size, new.size])), hashes), SLOTS, seed)
    hashes.sort()
    shared = int((hashes[1:] == hashes[:-1]).sum())  # A walk never repeats a shingle.
    union = hashes.size - shared
    return float((minima[0] == minima[1]).mean()), 1 - share(union - shared, union)


@inline
def _drop(buckets: Floats, feature: np.uint64, weight: float) -> None:
    sign = 1.0 - 2.0 * (feature >> np.uint64(63))
    buckets[feature & np.uint64(_BUCKETS - 1)] += sign * weight


@bare_kernel
def _fold(side: Side, seed: int, buckets: Floats) -> None:
    """Add every feature, with a random sign, to a random bucket. Angles stay nearly as they were,
    and SimHash then pays for each bucket, not for each edge."""
    for vertex in range(side.joint.size):
        key = mix(mix(seed) + np.uint64(side.joint[vertex] + 1))
        _drop(buckets, key, side.quality[vertex])
        start, stop, total = out_links(side.links, vertex)
        for edge in range(start, stop):
            target = np.uint64(side.joint[side.links.neighbors[edge]])
            _drop(buckets, mix(key + target), flow(side, vertex, edge, total))


def _signature(side: Side, seed: int) -> Hashes:
    buckets = np.zeros(_BUCKETS)
    _fold(side, seed, buckets)
    used = np.flatnonzero(buckets)
    weights = buckets[used] / np.abs(buckets).max()
    return simhash(Rows(np.array([0, used.size]), used), weights, BITS // 64, seed)


def signature_similarity(pair: Pair, seed: int) -> float:
    old, new = run_tasks(lambda side: _signature(side, seed), pair.sides)
    return 1 - int(np.bitwise_count(old ^ new).sum()) / BITS


def angle_similarity(pair: Pair) -> float:
    """What the signatures estimate: 1 - angle / pi."""
    old, new = pair.old.quality, pair.new.quality
    product = pair.sums.product + (old[~pair.lost] * new[~pair.gained]).sum()
    old_squares = pair.sums.old_squares + (old * old).sum()
    new_squares = pair.sums.new_squares + (new * new).sum()
    if old_squares == new_squares == product:
        return 1.0
    cosine = share(product, math.sqrt(old_squares) * math.sqrt(new_squares))
    return 1 - math.acos(cosine) / math.pi


# Each gives its similarity, and the exact value that this estimates.
SCHEMES: dict[str, Callable[[Pair, int], tuple[float, float]]] = {
    "veo": lambda pair, _: (value := overlap(pair), value),
    "vr": lambda pair, _: (value := rank_similarity(pair), value),
    "vs": lambda pair, _: (value := vector_similarity(pair), value),
    "seqs": sequence_similarity,
    "ss": lambda pair, seed: (signature_similarity(pair, seed), angle_similarity(pair)),
}
