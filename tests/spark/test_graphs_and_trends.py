"""rank, compare and trends give the local engine's rows, in one shard and in several."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import retold

pytest.importorskip("pyspark")

import retold.spark
from retold.spark.frames import from_polars, to_polars
from retold.spark.shards.dealing import SHARD_SIZE


@pytest.fixture
def shards(spark):
    spark.conf.set(SHARD_SIZE, "400")
    yield
    spark.conf.unset(SHARD_SIZE)


def web(seed):
    """Pages on 40 hosts, with dead ends, repeated links and a few rows that are no links."""
    draw = np.random.default_rng(seed)
    hosts, pages = draw.integers(0, 40, (2, 500)), draw.integers(0, 4, (2, 500))
    hosts[0] %= 35
    ends = [
        [f"http://h{h}.org/{p}" for h, p in zip(*end, strict=True)]
        for end in zip(hosts, pages, strict=True)
    ]
    ends[1][7], ends[1][8] = None, "/no host"
    return pl.DataFrame({"source": ends[0], "target": ends[1], "weight": draw.integers(0, 4, 500)})


def test_rank_on_either_engine(engine):
    table = retold.rank([("a", "b"), ("b", "c"), ("c", "b"), ("d", "b")], engine=engine)
    assert table["node"].to_list() == ["b", "c", "a", "d"]
    assert table["score"].to_list() == pytest.approx([0.47973, 0.44527, 0.0375, 0.0375], abs=1e-5)


def test_an_empty_edge_table_on_either_engine(engine, tmp_path):
    (path := tmp_path / "links.csv").write_text("source,target\n")
    assert retold.rank(path, engine=engine).shape == (0, 2)
    with pytest.raises(retold.InputError, match="no rows"):
        retold.neighbors([], engine=engine)


def test_rank_in_shards_is_within_its_error(spark, shards):
    options = {"group": "host", "personalize": {"h1.org": 1, "h30.org": 3}, "damping": 0.4}
    expected = retold.rank(web(0), **options)
    found = to_polars(retold.spark.rank(from_polars(spark, web(0)), error=1e-3, **options))
    assert found["score"].is_sorted(descending=True)
    both = found.join(expected, "node", "full", coalesce=True)
    assert both.null_count().sum_horizontal().item() == 0
    assert 0 < (both["score"] - both["score_right"]).abs().sum() <= 1e-3


def test_compare_in_shards(shards):
    old, new = web(0), pl.concat([web(0)[:400], web(1)[:60]])
    options = {"undirected": True, "new_quality": {f"http://h{n}.org/1": n for n in range(40)}}
    expected = retold.compare(old, new, **options)
    assert_frame_equal(retold.compare(old, new, engine="spark", **options), expected)


def test_trends_in_runs(shards):
    draw = np.random.default_rng(0)
    texts = [" ".join(f"w{n}" for n in draw.zipf(1.6, 6) % 40) for _ in range(500)]
    texts[50::50], texts[3] = [texts[0]] * 9, " "
    times = [f"2024-01-01 {draw.integers(12):02}:{draw.integers(60):02}" for _ in texts]
    times[9] = None
    posts = pl.DataFrame({"text": texts, "time": times, "source": draw.choice(["a", "b"], 500)})
    expected = retold.trends(posts, top=3)
    assert expected["lift"].count() > 20
    assert_frame_equal(retold.trends(posts, top=3, engine="spark"), expected, abs_tol=0.002)
    with pytest.raises(retold.InputError, match="Spark cannot honour state"):
        retold.trends(posts, state="counts", engine="spark")
