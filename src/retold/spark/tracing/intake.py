"""Store the documents, and give each two shards: its home by row, and another by time."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from retold.memes.census import period_ends
from retold.memes.corpus import EARLIEST, distinct_names, measure_extents, measure_times
from retold.runtime.arrays import Array, Ints, offsets_of
from retold.spark.shards.parcels import Inbox, Send, scatter, shard_of
from retold.spark.shards.sorting import choose_cuts, shard_between
from retold.spark.shards.steps import Mail, Sends, Shards, Shared
from retold.spark.tracing.parts import store
from retold.study.evidence import EXTENTS
from retold.study.hyperlinks import list_links
from retold.study.options import Options
from retold.study.pipeline import note_blanks, note_intake
from retold.study.spellings import SPELLINGS, choose_spellings, source_key, unify_sources
from retold.text.words import split_words


class Timeline(NamedTuple):
    """Cuts between the shards by time: where a time `closes`, and the `row` as it was dealt."""

    cuts: pl.DataFrame
    dealt: Ints

    @classmethod
    def of(cls, sample: pl.DataFrame, dealt: Ints) -> Timeline:
        return cls(choose_cuts(sample.select("closes", "row", "weight"), dealt.size - 1), dealt)

    def shards_of(self, times: pl.DataFrame, home: int) -> Array:
        rows = int(self.dealt[home]) + pl.int_range(pl.len())
        return shard_between(times.select("closes", row=rows), self.cuts)


class Sources(NamedTuple):
    """All sources' `names` in order, how many `documents` each has, and their `rare` spellings."""

    names: pl.Series
    documents: Array
    rare: pl.DataFrame


@dataclass(frozen=True)
class Intake:
    """The homes keep `texts` and `facts`. The shards by time keep `timed`, numbered by their order.

    Home h has the rows from `starts[h]` on, and the words from `first_words[h]` on. `stored` has
    parts, and the documents' own links.
    """

    starts: Ints
    time_starts: Ints
    first_words: Ints
    dated: int
    period: int
    sources: Shared[Sources]
    texts: Mail
    facts: Mail
    timed: Mail
    stored: Mail


def _survey(timeline: Timeline, inbox: Inbox) -> Sends:
    documents, count = inbox.take("documents"), timeline.dealt.size - 1
    yield Send("documents", documents.with_columns(text=None))
    yield Send("texts", documents.select("text"))
    spellings = documents.select("source").drop_nulls().group_by("source", maintain_order=True)
    counted = spellings.len().cast({"len": pl.Int64})
    keys = counted.select(source_key(pl.col("source"))).to_series()
    yield Send("spellings", counted, scatter(keys, count))
    times = measure_times(documents)
    to, sizes = np.unique(timeline.shards_of(times, inbox.shard), return_counts=True)
    yield Send("arrivals", pl.DataFrame({"rows": sizes}), to)
    opens = times["opens"].filter(times["opens"] > EARLIEST).to_numpy()
    instants, sizes = np.unique(opens, return_counts=True)
    to = np.searchsorted(timeline.cuts["closes"].to_numpy(), instants)
    yield Send("instants", pl.DataFrame({"opens": instants, "rows": sizes}), to)
    yield Send("size", pl.DataFrame({"rows": [len(documents)]}))


def _sum_up(inbox: Inbox) -> Sends:
    counts = inbox.take("spellings").group_by("source", maintain_order=True).sum()
    yield Send("spellings", choose_spellings(counts))
    instants = inbox.take("instants").group_by("opens").sum().sort("opens")
    yield Send("instants", instants)
    sizes = {"rows": inbox.take("size")["rows"].sum(), "dated": instants["rows"].sum()}
    yield Send("sizes", pl.DataFrame([sizes | {"timed": inbox.take("arrivals")["rows"].sum()}]))


def _facts(
    documents: pl.DataFrame, first: int, names: pl.Series, across: str | None
) -> pl.DataFrame:
    """As the corpus frame has them, but that a series is a hash."""
    row = first + pl.int_range(pl.len(), dtype=pl.Int32)
    source = pl.when(pl.col("source").is_not_null()).then(
        pl.lit(names).search_sorted(pl.col("source")).cast(pl.Int32)
    )
    series = pl.col(across).cast(pl.String) if across else pl.lit(None, pl.String)
    return documents.select(
        *("id", "time"),
        row=row,
        source=source,
        voice=source.fill_null(-1 - row),
        series=pl.when(series.is_null()).then(row.cast(pl.UInt64)).otherwise(series.hash()),
    )


def _store(
    timeline: Timeline,
    starts: Ints,
    dated: Ints,
    sources: Shared[Sources],
    across: str | None,
    inbox: Inbox,
) -> Sends:
    documents = inbox.take("documents").with_columns(*inbox.take("texts"))
    documents, spellings = unify_sources(documents, sources.value.rare)
    first, texts = int(starts[inbox.shard]), documents["text"]
    times, extents = measure_times(documents), measure_extents(split_words(texts))
    for table, rows in {"documents": documents, SPELLINGS: spellings, EXTENTS: extents}.items():
        yield from store(inbox, table, rows)
    facts = _facts(documents, first, sources.value.names, across).hstack([*times, *extents])
    yield Send("facts", facts)
    lengths = extents["length"].cast(pl.Int64)
    timed = facts.select(
        "closes", "length", texts, home_row="row", word=lengths.cum_sum() - lengths
    )
    yield Send("timed", timed, timeline.shards_of(times, inbox.shard))
    yield Send("words", pl.DataFrame({"words": [lengths.sum()], "blank": [(lengths == 0).sum()]}))

    instants = inbox.take("instants")
    ends = np.array(period_ends(int(dated[-1]))) - dated[inbox.shard]
    ends = ends[(ends >= 0) & (ends < instants["rows"].sum())]
    yield Send("period", instants[np.searchsorted(instants["rows"].cum_sum(), ends, "right")])

    links, names = list_links(documents, first)
    names = names.with_columns(links_to=documents["id"].gather(names["b"] - first))
    yield Send("hyperlinks", links, scatter(links["name"], starts.size - 1))
    yield Send("names", names, scatter(names["name"], starts.size - 1))


def _order(starts: Ints, time_starts: Ints, inbox: Inbox) -> Sends:
    documents = inbox.take("timed").sort("closes", maintain_order=True).drop("closes")
    order = int(time_starts[inbox.shard]) + pl.int_range(pl.len(), dtype=pl.Int32)
    yield Send("documents", documents.with_columns(row=order))
    orders = documents.select("home_row", order=order)
    yield Send("orders", orders, shard_of(orders["home_row"], starts))


def _add_orders(inbox: Inbox) -> Sends:
    orders = inbox.take("orders").sort("home_row")
    yield Send("facts", inbox.take("facts").with_columns(orders["order"]))


def _list_sources(spellings: pl.DataFrame) -> Sources:
    documents = spellings.group_by("usual").agg(pl.sum("len")).sort("usual")["len"].to_numpy()
    rare = spellings.filter(pl.col("source") != pl.col("usual"))
    return Sources(distinct_names(spellings["usual"]).alias("source"), documents, rare)


def take_in(shards: Shards, documents: Mail, timeline: Timeline, options: Options) -> Intake:
    surveyed = shards.run("Surveying documents", partial(_survey, timeline), documents)
    counts = surveyed.only("spellings", "arrivals", "instants", "size")
    summed = shards.run("Counting sources and times", _sum_up, counts)
    found = summed.collect("spellings", "sizes")
    sources = shards.share(_list_sources(found.take("spellings")))
    starts, dated, time_starts = (offsets_of(size.to_numpy()) for size in found.take("sizes"))
    note_intake(int(starts[-1]), int(starts[-1] - dated[-1]), int(timeline.dealt[-1]))

    step = partial(_store, timeline, starts, dated, sources, options.across)
    stored = shards.run(
        "Storing documents", step, surveyed.kept("documents", "texts"), summed.kept("instants")
    )
    found = stored.collect("words", "period")
    words, ends = found.take("words"), found.take("period")["opens"].to_numpy()
    note_blanks(int(words["blank"].sum()))
    first_words = offsets_of(words["words"].to_numpy())
    timed = shards.run(
        "Sorting by time", partial(_order, starts, time_starts), stored.only("timed")
    )
    placed = shards.run("Placing in time", _add_orders, stored.kept("facts"), timed.only("orders"))
    period = int(np.ptp(ends)) if ends.size else 0
    return Intake(
        *(starts, time_starts, first_words, int(dated[-1]), period, sources),
        *(surveyed.kept("texts"), placed.kept("facts"), timed.kept("documents"), stored),
    )
