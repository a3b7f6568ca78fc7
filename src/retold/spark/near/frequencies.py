"""How many texts of the whole corpus hold each shingle, for cosine's weights."""

from functools import partial

import numpy as np
import polars as pl

from retold.measures.jaccard import Jaccard
from retold.measures.shingling import Shingle
from retold.measures.sparse import Frequencies
from retold.runtime.errors import InputError
from retold.spark.frames import to_polars
from retold.spark.near.texts import Texts, received
from retold.spark.shards.parcels import Inbox, Send
from retold.spark.shards.steps import Sends, Shared

MOST_SHINGLES = 10_000_000


def _count(shingle: Shingle, inbox: Inbox) -> Sends:
    if (texts := received(inbox, "texts")) is not None:
        sets = Jaccard(texts["text"], shingle=shingle).sets
        hashes, holders = np.unique(sets.values, return_counts=True)
        yield Send("holders", pl.DataFrame({"hash": hashes, "holders": holders}))


def count_shingles(texts: Texts, shingle: Shingle) -> Shared[Frequencies]:
    """Every task gets the whole table, so it has a limit."""
    counted = texts.shards.run("Counting shingles", partial(_count, shingle), texts.mail)
    totals = counted.rows("holders", "hash long, holders long").groupBy("hash").sum("holders")
    table = to_polars(totals.toDF("hash", "holders").limit(MOST_SHINGLES + 1))
    if table.height > MOST_SHINGLES:
        raise InputError(
            f"On Spark, cosine takes up to {MOST_SHINGLES:,} distinct shingles. Use jaccard, or a "
            "shorter --shingle such as char:3."
        )
    table = table.with_columns(pl.col("hash").reinterpret(signed=False)).sort("hash")
    hashes, holders = (column.to_numpy() for column in table)
    return texts.shards.share(Frequencies(hashes, holders, texts.count))
