"""Bring each family of links to one shard, with the documents that it stands in."""

from functools import partial

import numpy as np
import polars as pl

from retold.memes.census import most_shared
from retold.memes.families import number_stretches
from retold.memes.spans import Spans
from retold.runtime.arrays import Ints
from retold.spark.shards import graphs
from retold.spark.shards.parcels import Inbox, Send, scatter, shard_of
from retold.spark.shards.steps import Mail, Sends, Shards
from retold.spark.tracing.intake import Intake
from retold.spark.tracing.links import SPAN, at_end, at_home, link_ends


def _number(starts: Ints, inbox: Inbox) -> Sends:
    spans = inbox.take("spans").drop("later").unique(maintain_order=True)
    numbers = number_stretches(Spans.of(at_home(spans, starts, inbox)))
    stretches = spans["row"].to_numpy().astype(np.int64) << 32 | numbers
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
    # Families that start in one document tend to share others too, so they stay together.
    to = scatter(family // 2**32, starts.size - 1).cast(pl.Int32)
    yield Send("links", links.drop("a_stretch"), to)
    wanted = link_ends(links).select("row", borrower=pl.concat([to, to])).unique().sort(pl.all())
    yield Send("wanted", wanted, shard_of(wanted["row"], starts))


def _lend(starts: Ints, inbox: Inbox) -> Sends:
    """Of equal texts a borrower gets only one, and finds it by their first row, the `twin`."""
    facts = inbox.take("facts").hstack([*inbox.take("shared"), *inbox.take("texts")])
    facts = facts.with_columns(twin=pl.min("row").over("text"))
    wanted = inbox.take("wanted").unique().sort("borrower", "row")
    lent = facts[at_home(wanted, starts, inbox)["row"]]
    is_new = pl.struct("twin", wanted["borrower"]).is_first_distinct()
    yield Send("facts", lent.with_columns(text=pl.when(is_new).then("text")), wanted["borrower"])


def take_documents(inbox: Inbox) -> tuple[pl.DataFrame, pl.Series]:
    """Give the facts that a shard was lent, by row, and the texts."""
    facts = inbox.take("facts")
    twins = facts["row"].search_sorted(facts.select(pl.min("row").over("twin")).to_series())
    return facts.drop("text", "twin"), facts["text"].gather(twins)


def gather_families(shards: Shards, intake: Intake, found: Mail) -> Mail:
    """Give the mail with each shard's "links", and that for `take_documents`."""
    starts = intake.starts
    mail = shards.run("Finding overlaps", partial(_number, starts), found.only("spans"))
    joined = shards.run("Joining overlaps", partial(_join, starts), mail, found.only("links"))
    components = graphs.find_components(joined, starts)
    routed = shards.run(
        "Sorting families", partial(_route, starts), components, joined.kept("links")
    )
    own = intake.texts, intake.facts, joined.kept("shared")
    lent = shards.run("Lending documents", partial(_lend, starts), routed.only("wanted"), *own)
    return routed.only("links") + lent
