import numpy as np
import polars as pl
import pytest
from numba import njit
from rapidfuzz.distance import LCSseq, Levenshtein

from retold.measures import planes as p
from retold.measures.columns import fill_columns, new_columns
from retold.measures.edit_table import count_unedited
from retold.measures.spelling import spell, word_of
from retold.measures.subsequence import count_in_order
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


def unedited(a, b):
    return max(len(a), len(b)) - Levenshtein.distance(a, b)


@pytest.mark.parametrize(
    ("count", "peer"), [(count_in_order, LCSseq.similarity), (count_unedited, unedited)]
)
def test_a_tile_of_tables_equals_rapidfuzz(count, peer):
    @njit
    def fill_tables(columns, spelling, lengths, out):
        fill_columns(columns, spelling, np.arange(p.TILE))
        for row in range(len(out)):
            count(columns, word_of(spelling, row), (-9999, 9999), lengths, out[row])

    texts = phrases(p.TILE, words=(1, 70))
    lengths = np.array([len(text) for text in texts], np.float32)
    out = np.zeros((20, p.TILE), np.uint16)
    columns = new_columns(int(lengths.max()), p.new_planes(p.DIGITS))
    fill_tables(columns, spell(pl.Series(texts)), lengths, out)
    assert out.tolist() == [[peer(a, b) for b in texts] for a in texts[:20]]
