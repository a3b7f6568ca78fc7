"""Bring each family of links to one shard, with the documents that it stands in."""

from functools import partial

import polars as pl

from retold.memes.census import most_shared
from retold.memes.families import number_stretches
from retold.memes.spans import Spans, cut_spans
from retold.runtime.arrays import Ints
from retold.runtime.progress import warn
from retold.spark.shards import graphs
from retold.spark.shards.parcels import Inbox, Send, scatter, shard_of
from retold.spark.shards.steps import Mail, Sends, Shards
from retold.spark.tracing.intake import Intake
from retold.spark.tracing.links import SPAN, at_end, at_home, link_ends

# In characters. Of a longer text, a shard gets only the spans and what grouping reads near them.
_LONG, _MARGIN = 1000, 500
# A shard with this many times its share of text is worth a warning.
_CROWDED = 16
_EXCERPT = ("twin", "start", "end")


def _number(starts: Ints, inbox: Inbox) -> Sends:
    spans = inbox.take("spans").drop("later").unique(maintain_order=True)
    numbers = number_stretches(Spans.of(at_home(spans, starts, inbox)))
    stretches = pl.col("row").cast(pl.Int64) * 2**32 + pl.min("start").over(pl.Series(numbers))
    yield Send("stretches", spans.select(*SPAN, stretch=stretches), spans["asker"])


def _join(starts: Ints, inbox: Inbox) -> Sends:
    links, stretches = inbox.take("links").sort("a", "b"), inbox.take("stretches")
    first, stop = map(int, starts[inbox.shard : inbox.shard + 2])
    shared = most_shared(links.with_columns(pl.col("a") - first), stop - first)
    yield Send("shared", shared.to_frame())
    links = at_end(at_end(links, "a", stretches), "b", stretches)
    yield Send("edges", links.select(a="a_stretch", b="b_stretch").unique().sort("a", "b"))
    yield Send("links", links.drop("b_stretch"))


def _route(starts: Ints, inbox: Inbox) -> Sends:
    links = inbox.take("links")
    family = links["a_stretch"]
    if "components" in inbox:
        family = family.replace(*inbox.take("components"))
    # Families that start near each other tend to share documents, so they stay together.
    to = scatter(family // _LONG, starts.size - 1).cast(pl.Int32)
    yield Send("links", links.drop("a_stretch"), to)
    wanted = link_ends(links).with_columns(borrower=pl.concat([to, to])).unique(maintain_order=True)
    yield Send("wanted", wanted, shard_of(wanted["row"], starts))


def _windows(wanted: pl.DataFrame, lengths: pl.Series) -> pl.DataFrame:
    """Widen each borrower's spans in each row, and join those that then touch."""
    margin = pl.when(lengths.gather(wanted["row"]) > _LONG).then(_MARGIN).otherwise(_LONG)
    wanted = wanted.with_columns(
        (pl.col("start") - margin).clip(0),
        (pl.col("end") + margin).clip(None, lengths.gather(wanted["row"])),
    ).sort("borrower", "row", "start")
    loans = wanted.with_columns(row=pl.struct("borrower", "row").rle_id())
    return (
        wanted.group_by(pl.Series("window", number_stretches(Spans.of(loans))), maintain_order=True)
        .agg(pl.first("borrower", "row", "start"), pl.max("end"))
        .drop("window")
    )


def _lend(starts: Ints, inbox: Inbox) -> Sends:
    """Of equal excerpts a borrower gets only one. Equal texts have their first row as `twin`."""
    facts, texts = inbox.take("facts").hstack(inbox.take("shared")), inbox.take("texts")["text"]
    windows = _windows(
        at_home(inbox.take("wanted"), starts, inbox), texts.str.len_chars().cast(pl.Int32)
    )
    loans = windows.unique(["borrower", "row"], maintain_order=True)
    yield Send("facts", facts[loans["row"]], loans["borrower"])
    twins = facts.select(pl.min("row").over(texts)).to_series()
    windows = windows.with_columns(twin=twins.gather(windows["row"]))
    named = windows.with_columns(facts["row"].gather(windows["row"])).drop("borrower")
    yield Send("windows", named, windows["borrower"])
    distinct = windows.unique(["borrower", *_EXCERPT], maintain_order=True)
    excerpts = distinct.select(*_EXCERPT, cut_spans(texts, distinct))
    yield Send("excerpts", excerpts, distinct["borrower"])
    sizes = excerpts.select(
        distinct["borrower"], size=pl.col("text").str.len_bytes().cast(pl.Int64)
    )
    yield Send("loads", sizes.group_by("borrower", maintain_order=True).sum())


def take_documents(inbox: Inbox) -> tuple[pl.DataFrame, pl.Series]:
    """Give the facts that a shard was lent, by row, and texts that only `cut_spans` can read."""
    windows = inbox.take("windows").join(inbox.take("excerpts"), _EXCERPT, maintain_order="left")
    if windows["start"].sum():
        windows = windows.group_by("row", maintain_order=True).agg(text=pl.struct("start", "text"))
    return inbox.take("facts"), windows["text"]


def _warn_of_crowding(loads: pl.DataFrame, shard_size: int) -> None:
    largest = loads.group_by("borrower").sum()["size"].to_numpy().max(initial=0)
    if largest > _CROWDED * shard_size:
        warn(
            f"Overlapping passages tie {largest / 1e6:,.0f} MB of text together for one task. "
            "If it runs out of memory, raise spark.executor.memoryOverhead or --min-words."
        )


def gather_families(shards: Shards, intake: Intake, found: Mail, shard_size: int) -> Mail:
    """Give the mail with each shard's "links", and that for `take_documents`."""
    starts = intake.starts
    mail = shards.relay("Finding overlaps", partial(_number, starts), found.only("spans"))
    joined = shards.run("Joining overlaps", partial(_join, starts), mail, found.only("links"))
    components = graphs.find_components(joined, starts)
    routed = shards.run(
        "Sorting families", partial(_route, starts), components, joined.kept("links")
    )
    own = intake.texts, intake.facts, joined.kept("shared")
    lent = shards.run("Lending documents", partial(_lend, starts), routed.only("wanted"), *own)
    _warn_of_crowding(lent.collect("loads").take("loads"), shard_size)
    return routed.only("links") + lent.only("facts", "windows", "excerpts")
