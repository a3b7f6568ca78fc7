"""Run a step on every shard, while Spark carries the parcels and repeats what fails."""

import gc
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from itertools import chain
from typing import Any, Protocol

import polars as pl
from pyspark.sql import DataFrame, SparkSession

from retold.runtime.progress import stage
from retold.spark.frames import Schema, to_polars, unpack
from retold.spark.session import configured
from retold.spark.shards.parcels import PARCELS, File, Inbox, Send, pack_parcels
from retold.spark.tasks import Frames, beside, map_batches, map_partitions, settle

_ROWS_AT_ONCE = 1 << 22
_FEW_SHARDS = 16
# Java would otherwise grow one buffer, by doubling, to hold all of a shard's parcels.
_SMALL_BATCHES = {"spark.sql.execution.arrow.maxBytesPerBatch": 1 << 20}

type Sends = Iterable[Send | File]
type Step = Callable[[Inbox], Sends]


class Shared[T](Protocol):
    @property
    def value(self) -> T: ...


@dataclass(frozen=True)
class Mail:
    """All that the shards sent in some steps."""

    parcels: DataFrame
    at_home: bool = False

    def __add__(self, other: Mail) -> Mail:
        return Mail(self.parcels.union(other.parcels))

    def only(self, *names: str) -> Mail:
        return Mail(self.parcels.where(self.parcels["name"].isin(*names)))

    def kept(self, *names: str) -> Mail:
        """Tables that one step's shards sent to themselves, and which so need no shuffle."""
        return Mail(self.only(*names).parcels, at_home=True)

    def collect(self, *names: str) -> Inbox:
        """Bring small tables to the driver."""
        return Inbox(0, [to_polars(self.only(*names).parcels)])

    def rows(self, name: str, schema: Schema) -> DataFrame:
        """A table as Spark's own rows."""
        cells = self.only(name).parcels.select("rows")
        return map_batches(cells, _open, schema, _ROWS_AT_ONCE)


def _open(parcels: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(map(unpack, parcels["rows"]), how="vertical_relaxed")


def _deliver(step: Step, parcels: Iterator[pl.DataFrame]) -> Frames:
    first = next(parcels)
    shard = first["to"][0]
    return pack_parcels(step(Inbox(shard, chain([first[1:]], parcels))), shard, shard)


def _free_disk(spark: SparkSession) -> None:
    """Spark deletes a step's files once they are garbage, which an idle driver seldom collects."""
    java: Any = spark._jvm
    gc.collect()
    java.System.gc()


@dataclass(frozen=True)
class Shards:
    """A step must send the same again if it is run again, and send each table even if empty."""

    spark: SparkSession
    count: int

    def run(self, label: str, step: Step, *mail: Mail) -> Mail:
        """Save what the step sends, for any number of later steps."""
        if self.count > _FEW_SHARDS:
            _free_disk(self.spark)
        with stage(label), configured(self.spark, _SMALL_BATCHES):
            return Mail(settle(self._apply(step, mail)))

    def relay(self, label: str, step: Step, *mail: Mail) -> Mail:
        """For mail that is read only once. It is made as it is read, and never saved."""
        with stage(label), configured(self.spark, _SMALL_BATCHES):
            return Mail(self._apply(step, mail))

    @cached_property
    def _labels(self) -> DataFrame:
        """An empty parcel that tells each shard its number. In a union, its task has another."""
        numbers = self.spark.range(self.count, numPartitions=self.count)
        return numbers.selectExpr("''", "int(id)", "0", "0", "binary('')").toDF(*PARCELS)

    def _apply(self, step: Step, mail: Sequence[Mail]) -> DataFrame:
        inboxes = [part.parcels for part in mail if part.at_home]
        if moving := [part.parcels for part in mail if not part.at_home]:
            parcels = reduce(DataFrame.union, moving)
            inboxes.append(parcels.repartitionById(self.count, parcels["to"]))
        return map_partitions(beside(self._labels, *inboxes), partial(_deliver, step), PARCELS)

    def share[T](self, value: T) -> Shared[T]:
        """Send a value of bounded size to each executor once."""
        return self.spark.sparkContext.broadcast(value)
