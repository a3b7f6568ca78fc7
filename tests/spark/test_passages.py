import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import retold
from retold.memes.matching import link_passages
from retold.memes.postings import build_postings
from retold.memes.seeds import Index
from retold.runtime.errors import InputError
from retold.text.words import split_words

pytest.importorskip("pyspark")
from retold.spark.frames import from_polars, to_polars
from retold.spark.jobs.passages import passages
from retold.spark.shards.parcels import Send
from retold.spark.tracing import excerpts
from retold.spark.tracing.matching import Matching
from tests.spark.shard_twins import ListShards, dealt, retellings


def deliver(links, documents):
    yield Send("links", links.with_columns(a=documents["row"].gather(links["a"])))


def match(table, starts, partners=1, lenders=None, words=0):
    matching = Matching(np.array(starts), 5, 8, partners, deliver, lenders, words)
    return matching.run(ListShards(len(starts) - 1), dealt("documents", table, np.array(starts)))


def links_of(mail):
    return mail.collect("links").take("links").drop("b_length").sort(pl.all())


@pytest.mark.parametrize("margin", [0, 8, 22])
@pytest.mark.parametrize(
    ("partners", "series", "lenders"), [(1, 0, None), (3, 2, None), (2, 9, None), (2, 3, 2)]
)
def test_shards_find_the_passages_of_the_whole(partners, series, lenders, margin, monkeypatch):
    monkeypatch.setattr(excerpts, "_MARGIN_WORDS", margin)
    seed, starts = partners + series + margin, [0, 1, 30, 31, 60, 90, 120]
    table = retellings(seed).to_frame()
    numbers = np.random.default_rng(seed).integers(series, size=120) if series else None
    if series:
        table = table.with_columns(series=numbers)
    words, first = split_words(table["text"]), lenders and starts[lenders]
    index = Index(build_postings(words, 5), words.offsets, None, numbers, partners, first)
    whole = link_passages(index, words, 8, np.arange(120) >= (first or 0))
    assert len(whole) > 50
    found = links_of(match(table, starts, partners, lenders))
    assert_frame_equal(found, whole.select(found.columns).sort(pl.all()), check_exact=True)


def test_wider_keys_find_the_same_passages():
    table, starts = retellings(1).to_frame(), [0, 40, 80, 120]
    assert links_of(match(table, starts, words=2**40)).equals(links_of(match(table, starts)))


def test_a_repeated_text_is_lent_twice_to_a_shard_however_often_it_stands():
    text = " ".join(f"word{number}" for number in range(30))
    starts = [0, 1000, 2000, 3000]
    shards, sizes = ListShards(3), {}

    def run(label, step, *mail):
        sent = ListShards.run(shards, label, step, *mail)
        for name in {"offers", "excerpts"} & set(sent.parcels["name"]):
            sizes[name] = len(sent.collect(name).take(name))
        return sent

    shards.run = run
    documents = dealt("documents", pl.DataFrame({"text": [text] * 3000}), np.array(starts))
    found = Matching(np.array(starts), 5, 8, 1, deliver).run(shards, documents)
    assert len(links_of(found)) == 2 * 3000 - 3
    assert sizes == {"offers": 3 * 2 * 26, "excerpts": 2 * 2}


@pytest.fixture
def table(spark):
    spark.conf.set("spark.retold.shardSize", "30k")
    texts = retellings(7)
    series = pl.Series("series", ["x", None, "y", "z"] * 30)
    yield pl.DataFrame([pl.Series("id", range(500, 380, -1)), texts, series])
    spark.conf.unset("spark.retold.shardSize")


def test_a_frame_gives_the_local_rows(spark, table):
    options = {"with_text": True, "partners": 2, "where": "id != 490"}
    found = passages(from_polars(spark, table), **options)
    assert_frame_equal(to_polars(found), retold.passages(table, **options))


def test_references_and_rewording_give_the_local_rows(table):
    others = table[:50].with_columns(pl.format("r{}", "id"))
    options = {"against": others, "reworded": True, "across": "id"}
    found = retold.passages(table[50:], engine="spark", **options)
    assert_frame_equal(found, retold.passages(table[50:], **options))


def test_pairs_give_the_local_rows(table, caplog):
    pairs = retold.passages(table, across="id").select("a", "b")[:60]
    expected = retold.passages(table, pairs=pairs)
    said = caplog.messages[:]
    caplog.clear()
    assert_frame_equal(retold.passages(table, pairs=pairs, engine="spark"), expected)
    assert set(caplog.messages) == set(said)
    with pytest.raises(InputError, match="In 1 row of --pairs, a names no document, as in '7'"):
        passages(table, pairs=pl.DataFrame({"a": [500, 7], "b": [499, 498]}))
