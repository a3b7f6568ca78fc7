"""How many texts of the whole corpus hold each shingle, for cosine's weights.

A vocabulary can be as large as its corpus, so each text carries the counts of its own shingles.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from retold.measures.jaccard import Jaccard
from retold.measures.shingling import Shingle
from retold.measures.sparse import Frequencies
from retold.spark.near.copies import Distinct
from retold.spark.near.texts import received
from retold.spark.shards.parcels import Inbox, Send, scatter
from retold.spark.shards.steps import Sends


class Weighing(NamedTuple):
    shingle: Shingle
    texts: int

    def frequencies(self, texts: pl.DataFrame) -> Frequencies:
        sets = Jaccard(texts["text"], shingle=self.shingle).sets
        hashes, firsts = np.unique(sets.values, return_index=True)
        holders = texts["holders"].explode(empty_as_null=False).to_numpy()
        return Frequencies(hashes, holders[firsts].astype(np.int64), self.texts)


def _count(shingle: Shingle, shards: int, inbox: Inbox) -> Sends:
    if (texts := received(inbox, "texts")) is not None:
        sets = Jaccard(texts["text"], shingle=shingle).sets
        counts = pl.Series("hash", sets.values).value_counts(name="holders")
        yield Send("holders", counts, scatter(counts["hash"], shards))


def _add_up(inbox: Inbox) -> Sends:
    if (counts := received(inbox, "holders", sender=True)) is not None:
        yield Send(
            "totals", counts.select("hash", pl.sum("holders").over("hash")), counts["sender"]
        )


def _attach(shingle: Shingle, inbox: Inbox) -> Sends:
    if (texts := received(inbox, "texts")) is None:
        return
    offsets, hashes = Jaccard(texts["text"], shingle=shingle).sets
    holders = pl.Series(dtype=pl.UInt32)
    if (totals := received(inbox, "totals")) is not None:
        holders = pl.Series(hashes).replace_strict(totals["hash"], totals["holders"])
    lists = pa.LargeListArray.from_arrays(offsets, holders.to_numpy())
    yield Send("texts", texts.with_columns(holders=pl.Series(lists)))


def weigh(distinct: Distinct, shingle: Shingle) -> tuple[Distinct, Weighing]:
    """Give the texts a column `holders`, and the way to read it."""
    texts, shards, label = distinct.texts, distinct.texts.shards, "Counting shingles"
    counted = shards.run(label, partial(_count, shingle, shards.count), texts.mail)
    totals = shards.run(label, _add_up, counted)
    done = shards.run(label, partial(_attach, shingle), texts.mail, totals)
    weighed = distinct._replace(texts=replace(texts, mail=done.kept("texts")))
    return weighed, Weighing(shingle, texts.count)
