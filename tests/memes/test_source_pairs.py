from collections import defaultdict
from itertools import combinations
from statistics import median

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from retold.memes.corpus import EARLIEST
from retold.memes.source_pairs import pair_sources

SCHEMA = {"meme": pl.Int32, "source": pl.Int32, "opens": pl.Int64}
TIMES = st.integers(-9, 9) | st.just(EARLIEST)


@given(st.lists(st.dictionaries(st.integers(0, 3), TIMES), max_size=30))
def test_pairs_match_a_naive_twin(memes):
    rows = [(meme, *holding) for meme, held in enumerate(memes) for holding in held.items()]
    met = defaultdict(list)
    for held in memes:
        for a, b in combinations(sorted(held), 2):
            met[a, b].append(None if EARLIEST in (held[a], held[b]) else abs(held[a] - held[b]))
    expected = []
    for pair, lags in sorted(met.items(), key=lambda item: (-len(item[1]), item[0])):
        known = [lag for lag in lags if lag is not None]
        expected.append((*pair, len(lags), int(median(known)) if known else None))
    pairs = pair_sources(pl.DataFrame(rows, SCHEMA, orient="row"))
    assert pairs.select("a", "b", "memes", pl.col("median_lag").to_physical()).rows() == expected


def test_a_crowd_costs_about_its_size():
    holdings = pl.DataFrame([(0, source, source) for source in range(5000)], SCHEMA, orient="row")
    assert len(pair_sources(holdings)) == 10 * 5000 - 55
