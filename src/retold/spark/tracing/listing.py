"""List the passages of a corpus, or of given pairs of its documents, as Spark's own rows."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from retold.memes.listing import has_most_partners, note_partner_limit
from retold.memes.matching import MIN_WORDS
from retold.memes.pairs import link_pairs
from retold.memes.spans import cut_spans
from retold.spark.shards.dealing import Plan
from retold.spark.shards.parcels import Inbox, Send
from retold.spark.shards.steps import Mail, Sends
from retold.spark.tasks import map_batches
from retold.spark.tracing.matching import B_WORDS, Matching, add_offsets, ask_offsets
from retold.text.words import split_words

_ENDS = ("start", "end")
_SIDE = "{0} int, {0}_start int, {0}_end int, {0}_id string, {0}_text string"
_LINKS = f"{_SIDE.format('a')}, {_SIDE.format('b')}, score double, words int"


@dataclass(frozen=True)
class Listing:
    """Links have a's and b's row, offsets, `_id` and `_text`, which is null unless `with_text`."""

    shingle: int
    min_words: int
    partners: int
    reworded: bool
    with_text: bool

    def search(self, plan: Plan, documents: Mail, lenders: int | None, words: int) -> DataFrame:
        """Compare each document with those before it. `words` counts those of the corpus."""
        documents = plan.shards.run("Sorting documents", _keep, documents).kept("documents")
        least = min(self.min_words, MIN_WORDS) if self.reworded else self.min_words
        deliver = partial(self._deliver, plan.starts)
        matching = Matching(
            plan.starts, self.shingle, least, self.partners, deliver, lenders, words
        )
        found = matching.run(plan.shards, documents)
        if self.reworded:
            return self.compare(found.rows("links", "a int, b int").distinct(), documents)
        mail = plan.shards.relay("Placing passages", self._answer, found.only("spans"), documents)
        mail = plan.shards.run("Listing passages", self._join, mail, found.only("links"))
        if mail.collect("crowded").take("crowded")["crowded"].any():
            note_partner_limit(self.partners)
        return mail.rows("passages", _LINKS)

    def compare(self, pairs: DataFrame, documents: Mail) -> DataFrame:
        """Compare pairs of rows, `a` and `b`, in full."""
        texts = documents.rows("documents", "row int, id string, text string")
        for side in "ab":
            named = texts.toDF(side, f"{side}_id", f"{side}_text")
            pairs = pairs.join(named.hint("merge"), side)
        return map_batches(pairs, self._compare, _LINKS)

    def _describe(self, links: pl.DataFrame, side: str, documents: pl.DataFrame) -> pl.DataFrame:
        """Replace a side's position among the documents with its row, id and wording."""
        spans = links.select(row=side, start=f"{side}_start", end=f"{side}_end")
        wording = cut_spans(documents["text"], spans) if self.with_text else pl.lit(None, pl.String)
        return links.with_columns(
            documents["row"].gather(spans["row"]).alias(side),
            documents["id"].gather(spans["row"]).alias(f"{side}_id"),
            wording.alias(f"{side}_text"),
        )

    def _deliver(self, starts: np.ndarray, links: pl.DataFrame, documents: pl.DataFrame) -> Sends:
        yield Send("links", self._describe(links, "a", documents))
        yield ask_offsets("spans", links, starts)

    def _answer(self, inbox: Inbox) -> Sends:
        spans, documents = inbox.take("spans", sender=True), inbox.take("documents")
        spans = add_offsets(
            spans.with_columns(pl.col("b") - documents["row"][0]), documents["text"]
        )
        answers = self._describe(spans.drop("sender"), "b", documents)
        yield Send("answers", answers, spans["sender"])

    def _join(self, inbox: Inbox) -> Sends:
        # Both rounds may have asked about a span.
        links = inbox.take("links").join(inbox.take("answers").unique(B_WORDS), B_WORDS)
        yield Send("passages", links)
        yield Send("crowded", pl.DataFrame({"crowded": [has_most_partners(links, self.partners)]}))

    def _compare(self, pairs: pl.DataFrame) -> pl.DataFrame:
        both = pl.concat(pairs.select(row=s, id=f"{s}_id", text=f"{s}_text") for s in "ab")
        documents = both.unique("row").sort("row")
        rows = np.searchsorted(documents["row"].to_numpy(), pairs.select("a", "b").to_numpy())
        links = link_pairs(
            documents["text"],
            split_words(documents["text"]),
            np.array(rows, np.int32, order="C"),
            shingle=self.shingle,
            min_words=self.min_words,
            reworded=self.reworded,
        )
        return self._describe(self._describe(links, "a", documents), "b", documents)


def _keep(inbox: Inbox) -> Sends:
    yield Send("documents", inbox.take("documents"))


def as_result(links: DataFrame, ids: tuple[str, str], *, swap: bool, with_text: bool) -> DataFrame:
    """Sort the links, and give ids the types `ids`. With `swap`, the earlier row comes first."""
    a, b = "ba" if swap else "ab"
    columns = []
    for side, shown, kind in zip((a, b), "ab", ids, strict=True):
        columns.append(sql.col(f"{side}_id").cast(kind).alias(shown))
        columns += [sql.col(f"{side}_{at}").cast("long").alias(f"{shown}_{at}") for at in _ENDS]
    columns += [sql.col("score"), sql.col("words").cast("long")]
    if with_text:
        columns += [sql.col(f"{a}_text").alias("a_text"), sql.col(f"{b}_text").alias("b_text")]
    return links.orderBy(a, b, f"{a}_start", f"{b}_start").select(*columns)
