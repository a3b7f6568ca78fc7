"""dedupe and neighbors give the local engine's rows, in one shard and in several."""

import random

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import retold

pytest.importorskip("pyspark")

import retold.spark
from retold.spark.frames import from_polars, to_polars
from retold.spark.near import grid, leaders, matches
from retold.spark.shards.dealing import SHARD_SIZE
from retold.spark.tasks import partitions_of


def posts(count, seed=0):
    """Families of edited copies, exact copies, blanks and marks, with tied and missing times."""
    draw = random.Random(seed)
    words = ["".join(draw.choices("abcdefghij", k=draw.randint(3, 7))) for _ in range(300)]
    texts = []
    for _ in range(count):
        text = (
            draw.choice(texts).split() if texts and draw.random() < 0.6 else draw.sample(words, 9)
        )
        if draw.random() < 0.7:
            text[draw.randrange(9)] = draw.choice([*words[:5], "12", "13"])
        texts.append(" ".join(text))
    texts[5::37] = [draw.choice([None, " ", "--", "..", "red fox"]) for _ in texts[5::37]]
    times = [draw.choice([None, *(f"2024-01-{day:02}" for day in range(1, 9))]) for _ in texts]
    names = [f"p{number}" for number in draw.sample(range(count), count)]
    sources = [f"s{draw.randrange(4)}" for _ in texts]
    return pl.DataFrame({"id": names, "text": texts, "time": times, "source": sources})


POSTS = posts(300)
OTHERS = POSTS.select("text").gather_every(9).with_columns(pl.col("text").str.replace("aa", "b"))


@pytest.fixture
def shards(spark, monkeypatch):
    """POSTS in four shards, which are two blocks of targets."""
    spark.conf.set(SHARD_SIZE, "9500")
    monkeypatch.setattr(leaders, "LSH_SHARDS", 1)
    monkeypatch.setattr(grid, "SPARSE_BLOCK", 1.4)
    monkeypatch.setattr(grid, "STRING_BLOCK", 1.4)
    yield
    spark.conf.unset(SHARD_SIZE)


def test_dedupe_on_either_engine(engine):
    chain = [" ".join(f"w{at}" for at in range(start, start + 10)) for start in range(11)]
    texts = ["red fox", "tax law", "red fox", "", None, "-", "..", *chain]
    table = retold.dedupe(texts, shingle="word:1", engine=engine).table
    assert table["representative"].to_list() == [0, 1, 0, 3, 4, 5, 6] + [
        7 + n // 2 * 2 for n in range(11)
    ]
    assert table["score"][8] == 9 / 11


@pytest.mark.parametrize("partitions", [1, 4])
def test_the_rows_kept_do_not_depend_on_the_partitions(spark, partitions):
    texts = ["red fox", "tax law", "old map", "old map", "red fox", "tax law"]
    rows = pl.DataFrame({"id": range(1, 7), "text": texts})
    frame = from_polars(spark, rows).repartitionByRange(partitions, "id").sortWithinPartitions("id")
    assert partitions_of(frame) == partitions
    found = to_polars(retold.spark.dedupe(frame))
    assert found["representative"].to_list() == [1, 2, 3, 3, 1, 2]
    assert_frame_equal(found, retold.dedupe(rows).table)


def test_neighbors_on_either_engine(engine):
    texts = ["lamp", "lamps", "", "lamp", "zzzz"]
    table = retold.neighbors(texts, metric="levenshtein", min_score=0.8, engine=engine).table
    assert table.rows() == [
        (0, 3, 1.0, 1), (0, 1, 0.8, 2), (1, 0, 0.8, 1), (1, 3, 0.8, 2),
        (3, 0, 1.0, 1), (3, 1, 0.8, 2),
    ]  # fmt: skip


@pytest.mark.parametrize(
    "options",
    [
        {"threshold": 0.6, "protect": "numbers", "against": OTHERS},
        {"threshold": 0.7, "link": "components", "prefer": "longest"},
        {"metric": "cosine", "prefer": "latest", "link": "components"},
    ],
    ids=["lsh", "components", "cosine"],
)
def test_dedupe_in_shards(spark, shards, options):
    expected = retold.dedupe(POSTS, **options).table
    found = retold.spark.dedupe(from_polars(spark, POSTS), **options)
    assert (expected["score"] < 1).sum() > 50
    assert_frame_equal(to_polars(found), expected)


def test_a_crowd_is_split_and_gives_the_same_clusters(shards, monkeypatch, tmp_path):
    monkeypatch.setattr(matches, "too_many", lambda pairs, rows: pairs > 0 and rows > 150)
    monkeypatch.setattr(
        leaders, "_fits_a_task", lambda _, texts: len(texts.homes) < 2 or texts.homes == [0, 1]
    )
    POSTS.write_ndjson(path := tmp_path / "posts.jsonl")
    results = {}
    for engine in ("local", "spark"):
        keep = tmp_path / f"{engine}.jsonl"
        result = retold.dedupe(path, metric="levenshtein", keep=keep, engine=engine)
        results[engine] = result.table, result.clusters, result.weakest(), pl.read_lines(keep)
    for local, distributed in zip(*results.values(), strict=True):
        assert_frame_equal(distributed, local)


@pytest.mark.parametrize(
    "options",
    [
        {"k": 4, "method": "exact", "with_text": True},
        {"k": "all", "min_score": 0.6, "metric": "cosine", "against": OTHERS},
        {"k": 3, "method": "nnctph", "distinct": True, "against": OTHERS},
        {"k": 3, "method": "lsh", "metric": "jaccard", "min_score": 0.5},
    ],
    ids=["exact", "all", "nnctph", "lsh"],
)
def test_neighbors_in_shards(shards, options):
    expected = retold.neighbors(POSTS, **options)
    found = retold.neighbors(POSTS, **options, engine="spark")
    assert expected.table.height > 100
    assert_frame_equal(found.table, expected.table)
    assert found.report.distinct_texts == expected.report.distinct_texts
    assert found.report.mean_similarity == pytest.approx(expected.report.mean_similarity)


def test_auto_in_shards_has_the_recall_that_it_reports(spark, shards, monkeypatch):
    spark.conf.set(SHARD_SIZE, "250000")
    monkeypatch.setattr(grid, "STRING_BLOCK", 16)
    texts = posts(9000, seed=1).select(pl.col("text").str.head(24))
    best = retold.neighbors(texts, k=5, method="exact").table
    found = retold.neighbors(texts, k=5, recall=0.9, engine="spark")
    worst = best.group_by("id").agg(worst=pl.min("score"))
    right = found.table.join(worst, "id").select((pl.col("score") >= pl.col("worst")).sum()).item()
    assert found.report.method == "auto"
    assert right / best.height >= max(0.9, found.report.recall.low - 0.01)
