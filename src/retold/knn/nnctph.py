"""NNCTPH (Debatty and others, 2014): search only among strings whose fuzzy hashes agree."""

from typing import NamedTuple

import numpy as np
import polars as pl

from retold.knn.descent import descend_from, random_ranges
from retold.knn.graph import Graph
from retold.knn.ranges import Ranges, as_ids, score_ranges
from retold.knn.search import Search
from retold.runtime.arrays import Array, Bytes, Ints, Rows
from retold.runtime.errors import require_range
from retold.runtime.jit import bare_kernel, inline
from retold.runtime.threads import run_blocks
from retold.text.characters import code_points

_WINDOW = 7
_FNV_START, _FNV_PRIME = 0x811C9DC5, 0x01000193
_LOW_32 = 0xFFFFFFFF
_LARGEST_FOR_BRUTE_FORCE = 512
LARGEST_UNSPLIT = 4096


class Hashing(NamedTuple):
    stages: int = 3
    hash_length: int = 2
    letters: int = 8

    def check(self) -> None:
        require_range("stages", self.stages, 1, 64)
        require_range("hash-length", self.hash_length, 1, 64)
        require_range("letters", self.letters, 2, 256)


@inline
def _cut(text: Array, block: int, letters: int, out: Bytes) -> int:
    """Write a letter for each piece, and count them. The last letter takes all that is left."""
    total = weighted = shifted = pieces = 0
    piece = _FNV_START
    for at in range(text.size):
        code = int(text[at])
        weighted += _WINDOW * code - total
        total += code - (int(text[at - _WINDOW]) if at >= _WINDOW else 0)
        shifted = (shifted << 5 ^ code) & _LOW_32
        piece = (piece ^ code) * _FNV_PRIME & _LOW_32
        ends = (total + weighted + shifted) % block == block - 1 and pieces < out.size - 1
        if ends or at == text.size - 1:
            out[pieces] = piece * letters >> 32
            piece, pieces = _FNV_START, pieces + 1
    return pieces


@bare_kernel
def _sign(texts: Rows, letters: int, out: Bytes) -> None:
    for row in range(out.shape[0]):
        text, wanted = texts.values[texts.offsets[row] : texts.offsets[row + 1]], out.shape[1]
        block = 1
        while block * wanted < text.size:
            block *= 2
        pieces = 0
        while pieces < wanted and block > 0:
            pieces = _cut(text, block, letters, out[row])
            block //= 2
        for at in range(pieces, wanted):  # A string shorter than its hash repeats its letters.
            out[row, at] = out[row, at - pieces]


def piecewise_hashes(texts: pl.Series, size: int, letters: int) -> Bytes:
    hashes = np.zeros((len(texts), size), np.uint8)

    def sign(start: int, stop: int) -> None:
        _sign(code_points(texts[start:stop]), letters, hashes[start:stop])

    run_blocks(sign, len(texts), 1 << 14)
    return hashes


def stage_letters(hashes: Bytes, stage: int, length: int) -> Bytes:
    """A stage's own letters name its buckets. The letters after them split large ones."""
    return np.roll(hashes, -stage * length, axis=1)


def _buckets(letters: Bytes, length: int) -> Ints:
    buckets = np.zeros(len(letters), np.int64)
    for taken, letter in enumerate(letters.T):
        splits = (taken < length) | (np.bincount(buckets)[buckets] > LARGEST_UNSPLIT)
        if not splits.any():
            break
        buckets = np.unique(buckets * 256 + letter * splits, return_inverse=True)[1]
    return buckets


def search_buckets(search: Search, graph: Graph, buckets: Ints, label: str = "") -> None:
    """Each query looks among the targets of its own bucket."""
    shuffled = np.random.default_rng(search.seed).permutation(as_ids(search.targets))
    rows = as_ids(range(buckets.size))
    pool = shuffled[np.argsort(buckets[shuffled], kind="stable")]
    starts, stops = (buckets[pool].searchsorted(buckets, side) for side in ("left", "right"))
    large = stops - starts > _LARGEST_FOR_BRUTE_FORCE
    if large.any():
        # A stage has its own graph, so that descent stays inside its buckets.
        found, width = Graph(search, graph.k, graph.min_score), max(graph.k, 10)
        ranges = Ranges(rows[large], starts[large], stops[large], pool)
        descend_from(search, found, width, random_ranges(search, ranges, width + 1))
        graph.offer_one_way(found.edges())
    if search.mutual:
        starts = np.argsort(pool) + 1
    small = ~large & (rows < len(search.queries))
    score_ranges(search, Ranges(rows[small], starts[small], stops[small], pool), graph.offer, label)


def nnctph(search: Search, graph: Graph, hashing: Hashing) -> None:
    hashing.check()
    stages, length, letters = hashing
    hashes = piecewise_hashes(search.texts, stages * length, letters)
    for stage in range(stages):
        buckets = _buckets(stage_letters(hashes, stage, length), length)
        search_buckets(search, graph, buckets, f"Stage {stage + 1}")
