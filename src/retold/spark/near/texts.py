"""Some distinct texts of a corpus, each at home in its shard.

A text's `place` has its shard in the high half, and places run in order of preference.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from retold.runtime.arrays import Ids
from retold.spark.shards.parcels import PARCELS, Inbox, Send, pack_parcels
from retold.spark.shards.steps import Mail, Sends, Shards
from retold.spark.tasks import map_batches

SHARD_BITS = 32
# What a task holds for a text, besides its bytes.
_BYTES_FOR_A_ROW = 64


def shard_at(places: pl.Series) -> pl.Series:
    return places // (1 << SHARD_BITS)


def received(inbox: Inbox, name: str, *, sender: bool = False) -> pl.DataFrame | None:
    """None if no row came."""
    return table if name in inbox and (table := inbox.take(name, sender=sender)).height else None


def to_home(name: str, table: pl.DataFrame, place: str = "place") -> Send:
    return Send(name, table, shard_at(table[place]))


def post(frame: DataFrame, name: str, place: str = "place") -> Mail:
    """Spark's own rows, each addressed to the shard of a place."""
    return Mail(
        map_batches(frame, lambda rows: pack_parcels([to_home(name, rows, place)], 0, 0), PARCELS)
    )


def positions(texts: pl.DataFrame, places: pl.Series) -> Ids:
    return np.searchsorted(texts["place"].to_numpy(), places.to_numpy()).astype(np.int32)


def keep_texts(shard: int, texts: pl.DataFrame, **more: float) -> Sends:
    size = texts["text"].str.len_bytes().cast(pl.Int64).sum() + _BYTES_FOR_A_ROW * texts.height
    yield Send("texts", texts)
    yield Send("census", pl.DataFrame([{"shard": shard, "count": len(texts), "size": size} | more]))


def _choose(choice: Callable[[pl.DataFrame, Inbox], pl.DataFrame], inbox: Inbox) -> Sends:
    if (texts := received(inbox, "texts")) is None:
        return [Send("census", pl.DataFrame([{"shard": inbox.shard, "count": 0, "size": 0}]))]
    return keep_texts(inbox.shard, choice(texts, inbox))


def _unlisted(texts: pl.DataFrame, inbox: Inbox) -> pl.DataFrame:
    listed = received(inbox, "listed")
    return texts if listed is None else texts.join(listed, "place", "anti", maintain_order="left")


def _drawn(share: float, seed: int, texts: pl.DataFrame, inbox: Inbox) -> pl.DataFrame:
    return texts.filter(np.random.default_rng([seed, inbox.shard]).random(len(texts)) < share)


@dataclass(frozen=True)
class Texts:
    """`mail` has the table "texts", with place and text. `census` has a row for each shard."""

    shards: Shards
    mail: Mail
    census: pl.DataFrame

    @staticmethod
    def of(shards: Shards, mail: Mail) -> Texts:
        return Texts(shards, mail.kept("texts"), mail.collect("census").take("census"))

    @property
    def count(self) -> int:
        return int(self.census["count"].sum())

    @property
    def size(self) -> int:
        return int(self.census["size"].sum())

    @property
    def homes(self) -> list[int]:
        return self.census.filter(pl.col("count") > 0)["shard"].to_list()

    def between(self, first: int, stop: int) -> Texts:
        """Those of a run of shards."""
        parcels = self.mail.parcels.where(sql.col("to").between(first, stop - 1))
        census = self.census.filter(pl.col("shard").is_between(first, stop - 1))
        return replace(self, mail=replace(self.mail, parcels=parcels), census=census)

    def halves(self) -> tuple[Texts, Texts]:
        middle = self.homes[len(self.homes) // 2]
        return self.between(0, middle), self.between(middle, self.shards.count)

    def together(self) -> Texts:
        """As if all were of one shard."""
        parcels = self.mail.parcels.withColumn("to", sql.lit(0))
        census = pl.DataFrame({"shard": [0], "count": self.count, "size": self.size})
        return replace(self, mail=Mail(parcels), census=census)

    def without(self, places: DataFrame) -> Texts:
        step, listed = partial(_choose, _unlisted), post(places.select("place"), "listed")
        return Texts.of(self.shards, self.shards.run("Setting aside", step, self.mail, listed))

    def sample(self, size: float, seed: int) -> Texts:
        step = partial(_choose, partial(_drawn, size / max(self.count, 1), seed % 2**63))
        return Texts.of(self.shards, self.shards.run("Sampling", step, self.mail)).together()
