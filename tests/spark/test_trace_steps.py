"""All steps of a trace on shards, without Spark, against the local engine."""

import numpy as np
import polars as pl
import pytest

import retold
from retold.evaluation.planted import plant_news
from retold.memes.corpus import measure_times
from retold.study.options import Options

pytest.importorskip("pyspark")
from retold.spark.shards import graphs
from retold.spark.shards.parcels import shard_of
from retold.spark.tracing.intake import Timeline, take_in
from retold.spark.tracing.pipeline import trace_shards
from retold.study.spellings import as_spelt
from tests.spark import shard_twins
from tests.spark.same_study import assert_same_tables


def trace_on_shards(study, count):
    documents = as_spelt(study.documents, study._snapshot)
    options, shards = Options.from_json(study.options), shard_twins.ListShards(count)
    starts, rows = np.arange(count + 1) * len(documents) // count, np.arange(len(documents))
    sample = measure_times(documents).with_columns(row=rows, weight=1).gather_every(7)
    mail = shard_twins.posted("documents", documents, shard_of(rows, starts))
    intake = take_in(shards, mail, Timeline.of(sample, starts), options)
    mails, sources = trace_shards(shards, intake, options, None, 5000)
    return shard_twins.stored_tables(mails) | {"sources": sources}


@pytest.fixture(autouse=True)
def graphs_without_spark(monkeypatch):
    monkeypatch.setattr(graphs, "find_components", shard_twins.find_components)
    monkeypatch.setattr(graphs, "rank_rows", shard_twins.rank_rows)


@pytest.fixture(scope="module")
def news():
    """Out of order, with a few times and sources missing, other spellings, and links."""
    row, source = pl.int_range(pl.len()), pl.col("source")
    return (
        plant_news(700, seed=3)
        .documents.sample(fraction=1, shuffle=True, seed=1)
        .with_columns(
            time=pl.when(row % 23 > 0).then("time"),
            source=pl.when(row % 9 == 0)
            .then(source.str.to_uppercase())
            .when(row % 19 > 0)
            .then(source),
            desk=pl.when(row % 11 > 0).then(row % 3),
            links=pl.concat_list(pl.col("id").shift(300).cast(pl.String), pl.lit("elsewhere")),
        )
    )


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"memes": "shingles", "flow": "all", "across": "desk"},
        {"memes": "sentences", "flow": "chain", "rewording": "overlap"},
        {"rewording": "translation", "flow": "pairs", "ignore": "the"},
    ],
)
def test_shards_make_the_local_study(tmp_path, news, options):
    study = retold.trace(news, tmp_path, **options)
    assert min(len(study.flow), len(study.links), len(study.source_pairs)) > 10
    assert_same_tables(trace_on_shards(study, 3), study)


@pytest.mark.parametrize(
    "texts",
    [["", None, "Alone."], ["The same eleven words stand in each of these three texts."] * 3],
)
def test_shards_may_have_nothing_to_do(tmp_path, texts):
    study = retold.trace(texts, tmp_path)
    assert_same_tables(trace_on_shards(study, 4), study)


@pytest.mark.parametrize("name", ["newsgroups", "tweets"])
def test_shards_make_the_local_study_of_real_text(tmp_path, shared_data, name):
    documents = pl.read_ndjson(shared_data / "docs" / f"{name}.jsonl.zst", n_rows=2500)
    study = retold.trace(documents, tmp_path)
    assert_same_tables(trace_on_shards(study, 2), study)
