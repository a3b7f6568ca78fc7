"""Deal a corpus's documents out to shards of about equal size."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, Self

import numpy as np
import polars as pl
from pyspark.sql import DataFrame, SparkSession

from retold.runtime.arrays import Ints, offsets_of
from retold.runtime.errors import InputError
from retold.runtime.progress import stage
from retold.spark.corpus import Corpus, Reading
from retold.spark.session import is_local
from retold.spark.shards.parcels import PARCELS, pack_parcels
from retold.spark.shards.steps import Mail, Sends, Shards
from retold.spark.tasks import settle
from retold.tables.documents import Documents

SHARD_SIZE = "spark.retold.shardSize"
MOST_DOCUMENTS = 2**31 - 1
_SMALLEST, _LARGEST = 2**22, 2**27
# A task's Python takes about this many times its shard's text.
_GROWTH = 16
_BYTES_FOR_A_ROW = 64
_SAMPLES_IN_A_SHARD = 64

type Describe = Callable[[Documents], pl.DataFrame]
type Deal = Callable[[Documents, int, int], Sends]


def shard_size(spark: SparkSession) -> int:
    """Bytes of text for a shard: as set, or so that Python takes about as much as a task's heap."""
    java: Any = spark._jvm
    as_bytes = java.org.apache.spark.network.util.JavaUtils.byteStringAsBytes
    if (size := spark.conf.get(SHARD_SIZE, None)) is not None:
        return max(int(as_bytes(size)), 1)
    context, settings = spark.sparkContext, spark.sparkContext.getConf()
    local = is_local(spark)
    memory = settings.get(f"spark.{'driver' if local else 'executor'}.memory") or "1g"
    cores = context.defaultParallelism if local else settings.get("spark.executor.cores") or 1
    return min(max(int(as_bytes(memory)) // int(cores) // _GROWTH, _SMALLEST), _LARGEST)


def _sample(
    reading: Reading, describe: Describe | None, gap: int, piece: pl.DataFrame, position: int
) -> pl.DataFrame:
    """The piece's first document and one in every `gap` bytes, each weighing all up to the next."""
    if not (documents := reading.documents(piece, position)):
        return pl.DataFrame()
    ends = offsets_of(documents.texts.str.len_bytes().fill_null(0).to_numpy() + _BYTES_FOR_A_ROW)
    rows = np.flatnonzero(np.diff(ends[:-1] // gap, prepend=-1))
    stops = np.append(rows[1:], len(documents))
    sample = pl.DataFrame({"count": stops - rows, "weight": ends[stops] - ends[rows]})
    sample = sample.with_columns(position=pl.lit(position, pl.Int64))
    return sample if describe is None else sample.hstack(describe(documents)[rows])


def even_cuts(weights: pl.Series, parts: int) -> Ints:
    """Where each of so many runs of about equal weight starts. A heavy row leaves some empty."""
    before = offsets_of(weights.to_numpy())
    cuts = np.searchsorted(before, np.arange(parts) * (before[-1] / parts))
    return np.asarray(np.minimum(cuts, len(weights) - 1))


def _deal_piece(
    reading: Reading, deal: Deal, corpus: int, rows: dict[int, int], piece: pl.DataFrame, at: int
) -> pl.DataFrame:
    if not (documents := reading.documents(piece, at)):
        return pl.DataFrame()
    return pl.concat(pack_parcels(deal(documents, rows[at], corpus), rows[at], 0))


@dataclass(frozen=True)
class Plan:
    """Documents are numbered through all the corpora, and shard s has those from `starts[s]` on.

    `sample` has a few documents of each shard: their `row`, `weight` and what `describe` said.
    """

    corpora: Sequence[Corpus]
    shards: Shards
    starts: Ints
    sample: pl.DataFrame

    @classmethod
    def of(cls, corpora: Sequence[Corpus], describe: Describe | None = None) -> Self:
        """No shard has documents of two corpora."""
        spark, total = corpora[0].spark, sum(corpus.count for corpus in corpora)
        if total > MOST_DOCUMENTS:
            raise InputError(f"Spark takes up to {MOST_DOCUMENTS:,} documents. Use --where.")
        size, cores = shard_size(spark), spark.sparkContext.defaultParallelism
        samples, starts, first = [], [], 0
        for number, corpus in enumerate(corpora):
            weight = corpus.size + _BYTES_FOR_A_ROW * corpus.count
            parts = max(-(-weight // size), min(cores, weight // _SMALLEST))
            gap = weight // parts // _SAMPLES_IN_A_SHARD + 1
            sample = corpus.source.survey(partial(_sample, corpus.reading, describe, gap))
            rows = first + pl.col("count").cum_sum() - pl.col("count")
            samples.append(sample := sample.with_columns(row=rows, corpus=number))
            starts.append(np.unique(sample["row"].to_numpy()[even_cuts(sample["weight"], parts)]))
            first += corpus.count
        bounds = np.concatenate([*starts, [total]])
        return cls(corpora, Shards(spark, bounds.size - 1), bounds, pl.concat(samples))

    def relay(self, deal: Deal) -> Mail:
        """Post what deal(documents, their first row, their corpus) sends, for one step to read."""
        parts = []
        for number, corpus in enumerate(self.corpora):
            pieces = self.sample.filter(corpus=number).group_by("position").agg(pl.min("row"))
            work = partial(_deal_piece, corpus.reading, deal, number, dict(pieces.iter_rows()))
            parts.append(corpus.source.map(work, PARCELS))
        return Mail(reduce(DataFrame.union, parts))

    def deal(self, deal: Deal) -> Mail:
        """As `relay`, but saved for any number of steps."""
        with stage("Dealing documents"):
            return Mail(settle(self.relay(deal).parcels))
