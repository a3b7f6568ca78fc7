import numpy as np
import polars as pl
import pytest
from rapidfuzz.distance import LCSseq

from retold.measures import planes as p
from retold.measures.spelling import spell
from retold.measures.subsequence import count_in_order, fill_columns, new_columns
from retold.runtime.arrays import Rows, offsets_of
from retold.runtime.jit import bare_kernel
from retold.runtime.lanes import store
from tests.knn.strings import phrases


@bare_kernel
def count(planes, features, least, digits, out):
    unpacked, picked, reached = out
    used = p.count_planes(planes, features, digits)
    p.unpack_counts(digits, used, unpacked)
    store(reached, 0, p.at_least(digits, used, least))
    for bit in range(p.TILE):
        picked[p.lane_of(bit)] = p.count_at(digits, used, bit)


@pytest.mark.parametrize("size", [0, 8, 128, 248, 256, 264, 1000, 60_000])
def test_counts_equal_a_sum(size):
    random = np.random.default_rng(size)
    holds = random.random((p.TILE, 40)) < np.linspace(0, 1.1, p.TILE)[:, None]
    holds[:, 0] = False
    planes = p.new_planes(40)
    held = Rows(offsets_of(holds.sum(1)), np.nonzero(holds)[1].astype(np.uint16))
    p.fill_planes(planes, held, np.arange(p.TILE, dtype=np.int32))
    features = random.integers(0 if size % 256 else 1, 40, size).astype(np.uint16)
    out = np.ones(p.TILE, np.uint16), np.ones(p.TILE, np.uint16), np.ones(64, np.uint8)
    count(planes, features, size // 2, p.new_planes(p.DIGITS), out)
    naive = holds[:, features].sum(1)
    assert out[0].tolist() == out[1].tolist() == naive.tolist()
    reached = np.unpackbits(out[2][None], axis=0, bitorder="little").ravel()
    assert reached.tolist() == (naive >= size // 2).tolist()


@bare_kernel
def subsequences(columns, spelling, tile, digits, out):
    fill_columns(columns, spelling, tile)
    for row in range(len(out)):
        word = spelling.symbols[spelling.offsets[row] : spelling.offsets[row + 1]]
        p.unpack_counts(digits, count_in_order(columns, word, (-9999, 9999), digits), out[row])


def test_subsequences_equal_rapidfuzz():
    texts = phrases(p.TILE, words=(1, 70))
    out, columns = np.zeros((20, p.TILE), np.uint16), new_columns(max(map(len, texts)))
    tile = np.arange(p.TILE, dtype=np.int32)
    subsequences(columns, spell(pl.Series(texts)), tile, p.new_planes(p.DIGITS), out)
    assert out.tolist() == [[LCSseq.similarity(a, b) for b in texts] for a in texts[:20]]
