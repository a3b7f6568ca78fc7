"""From the leaders of distinct texts to the id that stands for each row, in input order.

A shard gets one verdict on a text, however many of its rows are copies of it.
"""

from functools import partial
from typing import NamedTuple

import polars as pl
from pyspark.sql import DataFrame

from retold.runtime.arrays import Ints
from retold.spark.near.copies import Distinct
from retold.spark.near.texts import positions, post, received, shard_at, to_home
from retold.spark.shards.parcels import Inbox, Send, shard_of
from retold.spark.shards.steps import Sends

_VERDICTS = pl.Schema(
    {"first": pl.Int64(), "score": pl.Float64(), "name": pl.String(), "held_out": pl.Boolean()}
)
_LABEL = "Naming representatives"


class Named(NamedTuple):
    frame: DataFrame
    duplicates: int
    clusters: int
    overlaps: int


def _name_leaders(split: int, inbox: Inbox) -> Sends:
    """A text with followers or copies gets a verdict that it leads, unless another says not."""
    held_out = inbox.shard < split
    if (rows := received(inbox, "other" if held_out else "own")) is None:
        return
    leaders, edges = inbox.take("repeated")["first"], received(inbox, "edges")
    leaders = leaders if edges is None else pl.concat([leaders, edges["b"]]).unique().sort()
    own = leaders.to_frame().select(a="first", b="first", score=pl.lit(1.0))
    edges = own if edges is None else pl.concat([edges, own])
    names = rows["id"].gather(positions(rows, edges["b"])).cast(pl.String)
    verdicts = edges.select("score", first="a", name=names, leads=pl.col("a") == pl.col("b"))
    yield to_home("verdicts", verdicts.with_columns(held_out=held_out), "first")


def _tell_copies(inbox: Inbox) -> Sends:
    if (verdicts := received(inbox, "verdicts")) is None:
        return
    verdicts = verdicts.sort("first", "leads").filter(pl.col("first").is_first_distinct())
    passed = verdicts.join(inbox.take("repeated"), "first", maintain_order="left")
    passed = passed.explode("copies", empty_as_null=False)
    yield Send("verdicts", verdicts[_VERDICTS.names()])
    yield Send("verdicts", passed[_VERDICTS.names()], shard_at(passed["copies"]))
    yield Send("clusters", verdicts.select((pl.col("leads") & ~pl.col("held_out")).sum()))


def _name_rows(starts: Ints | None, inbox: Inbox) -> Sends:
    if (rows := received(inbox, "own")) is None:
        return
    verdicts = _VERDICTS.to_frame() if (told := received(inbox, "verdicts")) is None else told
    rows = rows.join(verdicts, "first", "left", maintain_order="left")
    held_out, name = pl.col("held_out").fill_null(False), pl.col("name")
    rows = rows.select(
        "row",
        "id",
        pl.col("score").fill_null(1.0),
        representative=pl.when(~held_out).then(name.fill_null(pl.col("id").cast(pl.String))),
        against=pl.when(held_out).then(name),
    )
    yield Send("result", rows, None if starts is None else shard_of(rows["row"], starts))
    merged = pl.col("representative") != pl.col("id").cast(pl.String)
    yield Send("counts", rows.select(merged.sum(), pl.count("against")).cast(pl.Int64))


def _in_input_order(inbox: Inbox) -> Sends:
    if (rows := received(inbox, "result")) is not None:
        yield Send("result", rows.sort("row"))


def name_rows(distinct: Distinct, leaders: DataFrame, schema: str) -> Named:
    """`leaders` has a, b and score. The schema gives the ids their types back."""
    shards, mail, split = distinct.texts.shards, distinct.mail, distinct.split
    rows, edges = mail.kept("own", "other", "repeated"), post(leaders, "edges", "b")
    named = shards.relay(_LABEL, partial(_name_leaders, split), rows, edges)
    told = shards.run(_LABEL, _tell_copies, named, mail.kept("repeated"))
    step = partial(_name_rows, distinct.starts)
    done = shards.run(_LABEL, step, told.only("verdicts"), mail.kept("own"))
    counts = (told + done).collect("clusters", "counts")
    clusters = int(counts.take("clusters").sum().item()) if "clusters" in counts else 0
    duplicates, overlaps = counts.take("counts").sum().row(0)
    if distinct.starts is not None:
        done = shards.run(_LABEL, _in_input_order, done.only("result"))
    return Named(done.rows("result", schema), duplicates, clusters, overlaps)
