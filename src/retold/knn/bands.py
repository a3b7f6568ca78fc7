"""What LSH knows of each row: a key for each band, and bits that rule out most false candidates."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from retold.measures.cosine import Cosine
from retold.measures.jaccard import Jaccard
from retold.runtime.arrays import Array, Floats, Hashes, Rows
from retold.runtime.bits import mix
from retold.runtime.jit import kernel
from retold.runtime.threads import run_blocks
from retold.sketches.minhash import minhash
from retold.sketches.simhash import simhash

# The chance that no band holds a pair that scores exactly the threshold.
_MISS = 0.005
_MOST_MINIMA = 128
_MOST_BANDS = 64
_SIMHASH_WORDS = 8
_SIMHASH_DEVIATIONS = 3.5
_BITS_PER_SHINGLE = 4
_BLOCK_SHINGLES = 1 << 17


class Banding(NamedTuple):
    bands: int
    rows: int


class Sketches(NamedTuple):
    """A pair is ruled out if its bits differ in more places than the sum of its two slacks."""

    keys: NDArray[np.uint32]
    bits: Hashes
    slack: Floats


def choose_banding(agreement: float, most_hashes: int) -> Banding:
    """Take the longest bands that still find a pair whose hashes agree so often."""
    chosen = Banding(_MOST_BANDS, 1)
    for rows in range(1, most_hashes + 1):
        chance = min(max(agreement**rows, 1e-12), 1 - 1e-12)
        bands = math.ceil(math.log(_MISS) / math.log1p(-chance))
        if bands > _MOST_BANDS or bands * rows > most_hashes:
            break
        chosen = Banding(bands, rows)
    return chosen


def sketch(
    measure: Jaccard | Cosine, threshold: float, seed: int, words: int | None = None
) -> Sketches:
    """`words` fixes the width of the bits, for sketches that are made apart and then compared."""
    seed %= 2**63
    if isinstance(measure, Jaccard):
        return _by_minhash(measure.sets, threshold, seed, words)
    return _by_simhash(measure, threshold, seed)


def _by_minhash(sets: Rows, threshold: float, seed: int, words: int | None) -> Sketches:
    bands, rows = choose_banding(threshold, _MOST_MINIMA)
    sizes = np.diff(sets.offsets)
    usual = sets.values.size / max(sizes.size, 1)
    words = words or min(max(2 ** math.ceil(math.log2(usual * _BITS_PER_SHINGLE / 64 + 1)), 4), 64)

    def work(block: Rows) -> tuple[Array, Hashes]:
        return _band_keys(minhash(block, bands * rows, seed), bands, rows), _parities(block, words)

    # At the threshold, this share of the two sets' shingles is in only one of them.
    slack = sizes * ((1 - threshold) / (1 + threshold)) + 1e-6
    return _fill(work, sets, bands, words, slack)


def _by_simhash(measure: Cosine, threshold: float, seed: int) -> Sketches:
    offsets, features, weights, _ = measure.vectors
    if measure.frequencies is not None:  # Then a feature needs one number in the whole corpus.
        features = measure.frequencies.hashes[measure.places].astype(np.uint32)[features]
    planes = 64 * _SIMHASH_WORDS
    differing = math.acos(threshold) / math.pi
    bands, rows = choose_banding(1 - differing, planes)

    def work(block: Rows) -> tuple[Array, Hashes]:
        bits = simhash(block, weights, _SIMHASH_WORDS, seed)
        spelled = np.unpackbits(bits.view(np.uint8), axis=1).astype(np.uint32)
        return _band_keys(spelled, bands, rows), bits

    spread = _SIMHASH_DEVIATIONS * math.sqrt(planes * differing * (1 - differing))
    slack = np.full(offsets.size - 1, (planes * differing + spread) / 2)
    return _fill(work, Rows(offsets, features), bands, _SIMHASH_WORDS, slack)


def _fill(
    work: Callable[[Rows], tuple[Array, Hashes]], sets: Rows, bands: int, words: int, slack: Floats
) -> Sketches:
    count = slack.size
    keys, bits = np.empty((bands, count), np.uint32), np.empty((count, words), np.uint64)

    def fill(start: int, stop: int) -> None:
        block = Rows(sets.offsets[start : stop + 1], sets.values)
        keys[:, start:stop], bits[start:stop] = work(block)

    block_rows = 1 + _BLOCK_SHINGLES * count // max(sets.values.size, count, 1)
    run_blocks(fill, count, block_rows, "Sketching")
    slack[np.diff(sets.offsets) == 0] = -np.inf  # A text without shingles is like no other.
    return Sketches(keys, bits, slack)


@kernel
def _band_keys(hashes: NDArray[np.uint32], bands: int, rows: int) -> NDArray[np.uint32]:
    keys = np.empty((bands, hashes.shape[0]), np.uint32)
    for row in range(hashes.shape[0]):
        for band in range(bands):
            key = np.uint64(0)
            for at in range(rows):
                key = key * np.uint64(0x9E3779B97F4A7C15) + hashes[row, np.uint64(band * rows + at)]
            keys[band, row] = mix(key)
    return keys


@kernel
def _parities(sets: Rows, words: int) -> Hashes:
    """Each shingle flips one bit, so two rows differ in no more bits than they do in shingles."""
    offsets, hashes = sets
    bits = np.zeros((offsets.size - 1, words), np.uint64)
    for row in range(offsets.size - 1):
        for at in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            word = (hashes[at] >> np.uint64(6)) & np.uint64(words - 1)
            bits[row, word] ^= np.uint64(1) << (hashes[at] & np.uint64(63))
    return bits
