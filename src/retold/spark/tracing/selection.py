"""Some documents as a corpus of their own, which the local steps can work on."""

from functools import cached_property

import numpy as np
import polars as pl

from retold.runtime.arrays import Array
from retold.spark.shards.parcels import Send
from retold.spark.shards.steps import Sends

FACTS = ("row", "id", "opens", "closes", "order", "source", "voice", "series")


class Selection:
    """Rows and times are numbered afresh but keep their order, so every tie breaks as before."""

    def __init__(self, facts: pl.DataFrame) -> None:
        self.facts = facts.unique("row").sort("row")

    @cached_property
    def corpus(self) -> pl.DataFrame:
        return self.facts.with_columns((pl.col("order", "series").rank("dense") - 1).cast(pl.Int32))

    def positions(self, rows: pl.Series) -> pl.Series:
        return self.facts["row"].search_sorted(rows).cast(pl.Int32).alias(rows.name)

    def number(self, links: pl.DataFrame) -> pl.DataFrame:
        return links.with_columns(self.positions(links[side]) for side in "ab")

    def restore(self, table: pl.DataFrame, *columns: str) -> pl.DataFrame:
        return table.with_columns(self.facts["row"].gather(table[c]).alias(c) for c in columns)

    def arrange(self, links: pl.DataFrame) -> pl.DataFrame:
        """Number the links' documents, and put the links in the local engine's order."""
        links = self.number(links)
        a, b = (self.facts["order"].gather(links[side]) for side in "ab")
        return links.sort(a, b, "reworded", "serial")

    def send(self, name: str, table: pl.DataFrame, to: Array | pl.Series, *columns: str) -> Sends:
        """Send a table, and the "known" facts of the documents that some of its columns number."""
        yield Send(name, self.restore(table, *columns), to)
        address = np.asarray(to).astype(np.int64) << 32
        wanted = pl.concat([pl.Series(address | table[c].to_numpy()) for c in columns])
        pairs = wanted.unique().sort().to_numpy()
        yield Send("known", self.facts.select(FACTS)[pairs & 0xFFFFFFFF], pairs >> 32)
