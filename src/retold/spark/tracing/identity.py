"""Make ids from content, and leave out the documents that an earlier input had."""

from collections.abc import Sequence
from functools import partial

import polars as pl

from retold.spark.shards.parcels import Inbox, Send, scatter
from retold.spark.shards.steps import Mail, Sends, Shards
from retold.study.intake import CONTENT, content_ids, without_known


def _content_keys(documents: pl.DataFrame, input: int) -> pl.Series:
    return documents.select(CONTENT).hash_rows(input).alias("key")


def _count(nameless: Sequence[int | None], inbox: Inbox) -> Sends:
    documents, input = inbox.take("documents"), nameless[inbox.shard]
    counts = _content_keys(documents.clear() if input is None else documents, input or 0)
    counted = counts.to_frame().group_by("key").len().sort("key")
    yield Send("contents", counted, scatter(counted["key"], len(nameless)))
    yield Send("documents", documents)


def _count_before(inbox: Inbox) -> Sends:
    before = (pl.col("len").cum_sum() - pl.col("len")).over("key").cast(pl.Int64)
    counts = inbox.take("contents", sender=True).with_columns(len=before).filter(pl.col("len") > 0)
    yield Send("before", counts.drop("sender"), counts["sender"])


def _name(nameless: Sequence[int | None], inbox: Inbox) -> Sends:
    documents, counts = inbox.take("documents"), inbox.take("before")
    if (input := nameless[inbox.shard]) is not None:
        before = _content_keys(documents, input).replace_strict(*counts, default=0)
        documents = documents.with_columns(content_ids(documents, before))
    yield Send("documents", documents)


def name_documents(shards: Shards, documents: Mail, nameless: Sequence[int | None]) -> Mail:
    """`nameless` has the number of each shard's input, or None if that has ids of its own."""
    counted = shards.run("Counting copies", partial(_count, nameless), documents)
    before = shards.relay("Numbering copies", _count_before, counted.only("contents"))
    named = shards.run("Making ids", partial(_name, nameless), before, counted.kept("documents"))
    return named.kept("documents")


def _list_ids(shards: int, inbox: Inbox) -> Sends:
    documents = inbox.take("documents")
    ids = documents.select("id", *CONTENT).with_columns(pl.col("text").hash())
    yield Send("ids", ids, scatter(ids["id"], shards))
    yield Send("documents", documents)


def _find_repeats(inbox: Inbox) -> Sends:
    ids = inbox.take("ids", sender=True)
    first = ids["id"].is_first_distinct()
    without_known(repeats := ids.filter(~first), ids.filter(first))  # This refuses other content.
    yield Send("repeats", repeats.select("id"), repeats["sender"])


def _drop(inbox: Inbox) -> Sends:
    repeats = inbox.take("repeats")["id"].implode()
    yield Send("documents", inbox.take("documents").filter(~pl.col("id").is_in(repeats)))


def drop_repeats(shards: Shards, documents: Mail) -> Mail:
    """Ids are unique within each shard, which has documents of one input."""
    listed = shards.run("Listing ids", partial(_list_ids, shards.count), documents)
    repeats = shards.relay("Comparing ids", _find_repeats, listed.only("ids"))
    return shards.run("Dropping repeats", _drop, repeats, listed.kept("documents")).kept(
        "documents"
    )
