"""All steps of a trace on shards, without Spark, against the local engine."""

import numpy as np
import polars as pl
import pytest

import retold
from retold.evaluation.planted import plant_news
from retold.memes.corpus import measure_times
from retold.study.options import Options

pytest.importorskip("pyspark")
from retold.runtime.errors import InputError
from retold.spark.shards import graphs
from retold.spark.shards.parcels import shard_of
from retold.spark.tracing import grouping
from retold.spark.tracing.identity import drop_repeats, name_documents
from retold.spark.tracing.intake import Timeline, take_in
from retold.spark.tracing.pipeline import trace_shards
from retold.study.intake import read_inputs
from retold.study.spellings import as_spelt
from retold.tables.documents import Columns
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


def test_of_long_texts_only_excerpts_are_lent(tmp_path, news, monkeypatch):
    books = news.with_columns(book=pl.int_range(pl.len()) // 25).group_by(
        "book", maintain_order=True
    )
    books = books.agg(pl.first("id", "time", "source"), pl.col("text").str.join("\n\n"))
    take, lent = grouping.take_documents, []
    monkeypatch.setattr(
        grouping, "take_documents", lambda inbox: lent.append(take(inbox)) or lent[-1]
    )
    study = retold.trace(books, tmp_path)
    assert_same_tables(trace_on_shards(study, 4), study)
    lent = [(facts, texts) for facts, texts in lent if len(facts)]
    sizes = [texts.explode().struct["text"].str.len_bytes().sum() for _, texts in lent]
    whole = [study.documents["text"][facts["row"]].str.len_bytes().sum() for facts, _ in lent]
    assert sum(sizes) < 0.7 * sum(whole)


def test_shards_may_have_nothing_to_do(tmp_path):
    study = retold.trace(["", None, "Alone."], tmp_path)
    assert_same_tables(trace_on_shards(study, 4), study)


def test_ids_are_made_and_repeats_left_out_as_by_the_local_engine():
    inputs = [["a", "b", "a", "a", "c", "a"], ["a", "d", "c", "c"]]
    rows = pl.concat(read_inputs([texts], Columns())[0] for texts in inputs)
    mail = shard_twins.posted(
        "documents", rows.with_columns(id=pl.lit("")), [0] * 3 + [1] * 3 + [2] * 4
    )
    shards = shard_twins.ListShards(3)
    found = drop_repeats(shards, name_documents(shards, mail, [0, 0, 1])).table("documents")
    assert found.equals(read_inputs(inputs, Columns())[0])
    assert found["text"].to_list() == [*inputs[0], "d", "c"]

    clash = shard_twins.posted("documents", rows[:3].with_columns(id=7), [0, 1, 2])
    with pytest.raises(InputError, match="known already, with another text, time or source: '7'"):
        drop_repeats(shards, clash)


def test_a_text_is_lent_once_by_each_shard_however_often_it_stands(tmp_path, monkeypatch):
    text = "The same eleven words stand in each of these many texts."
    study, excerpts = retold.trace([text] * 300, tmp_path), []
    run = shard_twins.ListShards.run

    def spy(shards, label, step, *mail):
        sent = run(shards, label, step, *mail)
        if label == "Lending documents":
            excerpts.extend(sent.table("excerpts")["text"])
        return sent

    monkeypatch.setattr(shard_twins.ListShards, "run", spy)
    assert_same_tables(trace_on_shards(study, 3), study)
    assert excerpts == [text] * 3


@pytest.mark.parametrize("name", ["newsgroups", "tweets"])
def test_shards_make_the_local_study_of_real_text(tmp_path, shared_data, name):
    documents = pl.read_ndjson(shared_data / "docs" / f"{name}.jsonl.zst", n_rows=2500)
    study = retold.trace(documents, tmp_path)
    assert_same_tables(trace_on_shards(study, 2), study)
