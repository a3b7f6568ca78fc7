import numpy as np
import pytest

from retold.runtime.arrays import Rows, offsets_of
from retold.sketches.minhash import EMPTY, minhash
from retold.sketches.simhash import simhash

ITEMS = np.random.default_rng(0).integers(0, 2**64, 50_000, np.uint64)


def pack(*rows):
    return Rows(offsets_of([len(row) for row in rows]), np.concatenate(rows))


def mix(x):
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
    return x ^ x >> 31


def naive_minhash(items, slots, seed):
    """Every round for every item, with no early end."""
    minima = [int(EMPTY)] * slots
    for item in items.tolist():
        for turn in range(30 + slots):
            high, low = divmod(item * (mix(mix(seed) + turn) | 1) % 2**64, 2**32)
            slot, bits = (high * slots >> 32, low) if turn < 30 else (turn - 30, high)
            minima[slot] = min(minima[slot], min(turn, 30) << 27 | bits >> 5)
    return minima


@pytest.mark.parametrize("size", [0, 1, 3, 40, 500])
def test_minhash_matches_its_twin(size):
    assert minhash(pack(ITEMS[:size]), 50, 7)[0].tolist() == naive_minhash(ITEMS[:size], 50, 7)


@pytest.mark.parametrize("size", [2, 30, 3000])
def test_minhash_of_a_union_is_the_minimum(size):
    a, b = ITEMS[:size], ITEMS[size // 2 : 3 * size]
    first, second, both = minhash(pack(a, b, np.concatenate([b[::-1], a])), 128, 0)
    assert (np.minimum(first, second) == both).all()


@pytest.mark.parametrize("third", [1, 10, 1000])
def test_minhash_agrees_as_often_as_jaccard(third):
    sets = pack(ITEMS[: 2 * third], ITEMS[third : 3 * third])
    shares = [np.equal(*minhash(sets, 128, seed)).mean() for seed in range(300)]
    assert np.mean(shares) == pytest.approx(1 / 3, abs=0.01)
    assert np.std(shares) < 1.15 * np.sqrt(2 / 9 / 128)


@pytest.mark.parametrize("size", [2, 5, 200])
def test_simhash_differs_as_often_as_the_angle(size):
    a, b = np.random.default_rng(size).integers(1, 100, (2, size)).astype(np.uint32)
    features = np.arange(size, dtype=np.uint32)
    first, second = simhash(pack(features, features), np.concatenate([a, b]), 256, 0)
    angle = np.arccos(a @ b / np.linalg.norm(a) / np.linalg.norm(b))
    assert np.bitwise_count(first ^ second).mean() / 64 == pytest.approx(angle / np.pi, abs=0.025)
