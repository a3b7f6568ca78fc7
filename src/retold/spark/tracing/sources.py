"""Count each source's roles, and pair it with others, in the shard that its number chooses."""

from functools import partial

import numpy as np
import polars as pl

from retold.memes.source_pairs import Holdings, lay_out_holdings, measure_pairs
from retold.memes.sources import ROLES, close_pairs, tabulate_sources
from retold.memes.spans import expand_ranges
from retold.runtime.arrays import Ints, offsets_of
from retold.runtime.ordering import stable_order
from retold.spark.shards import graphs
from retold.spark.shards.parcels import Inbox, Send
from retold.spark.shards.sorting import unsorted
from retold.spark.shards.steps import Mail, Sends, Shards, Shared
from retold.spark.tracing.intake import Sources
from retold.study.results import name_pairs


def _windows(held: Holdings, own: Ints) -> pl.DataFrame:
    """List some holdings and those that they are paired with, whose own ranges are left empty."""
    firsts, stops = held.firsts[own], held.stops[own]
    _, taken = expand_ranges(np.maximum(firsts, np.append(0, stops)[:-1]), stops)
    bounds = np.zeros((2, taken.size), np.int32)
    bounds[:, np.searchsorted(taken, own)] = np.searchsorted(taken, [firsts, stops])
    return pl.DataFrame(
        [held.sources[taken], held.opens[taken], *bounds], Holdings._fields, orient="col"
    )


def send_holdings(holdings: pl.DataFrame, shards: int) -> Sends:
    counts = pl.col(ROLES).cast(pl.Int64).sum(), pl.len().cast(pl.Int64)
    roles = holdings.drop_nulls("source").group_by("source").agg(counts).sort("source")
    yield Send("roles", roles, roles["source"] % shards)
    held = lay_out_holdings(holdings)
    to = held.sources % shards
    order, bounds = stable_order(to), offsets_of(np.bincount(to, minlength=shards))
    for shard in range(shards):
        windows = _windows(held, order[bounds[shard] : bounds[shard + 1]].astype(np.int64))
        yield Send("windows", windows, np.full(len(windows), shard))


def _add_roles(inbox: Inbox) -> Sends:
    yield Send("roles", inbox.take("roles").group_by("source").sum().sort("source"))


def _pair(sources: Shared[Sources], totals: Shared[Ints], inbox: Inbox) -> Sends:
    windows = inbox.take("windows", sender=True)
    shift = pl.col("sender").search_sorted(pl.col("sender")).cast(pl.Int64)
    windows = windows.with_columns(pl.col("firsts", "stops") + shift).drop("sender")
    held = Holdings(*(column.to_numpy(writable=True) for column in windows))
    pairs = measure_pairs(held, totals.value)
    yield Send("close", close_pairs(pairs))
    order = -pairs["memes"], pairs["a"], pairs["b"]
    yield from unsorted("source_pairs", name_pairs(pairs, sources.value.names), order)


def describe_all_sources(
    shards: Shards, sources: Shared[Sources], ranked: Mail, flow: Mail
) -> tuple[pl.DataFrame, Mail]:
    """Give a row for each source, and the mail with the unsorted "source_pairs"."""
    documents = sources.value.documents
    roles = (
        shards.relay("Counting roles", _add_roles, ranked.only("roles"))
        .collect("roles")
        .take("roles")
    )
    totals, influence = np.zeros(documents.size, np.int64), np.zeros(documents.size)
    totals[roles["source"].to_numpy()] = roles["len"].to_numpy()
    step = partial(_pair, sources, shards.share(totals))
    paired = shards.run("Pairing sources", step, ranked.only("windows"))
    if documents.size:
        scores = graphs.rank_rows(flow, "source edges", np.array([0, documents.size]))
        influence = (
            scores.collect("source edges").take("source edges").sort("vertex")["score"].to_numpy()
        )
    close = paired.collect("close").take("close")
    return tabulate_sources(documents, roles, influence, close), paired
