"""Run Polars and kernels on Spark's partitions, in bounded memory, and save the steps."""

import gc
import re
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import Any

import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from retold.runtime.progress import Reporter, reporter
from retold.runtime.threads import use_threads
from retold.spark.frames import Schema, arrow_schema, as_batches, spark_schema
from retold.spark.session import is_local, require_checkpoints

type Frames = Iterable[pl.DataFrame]
type Stream = Callable[[Iterator[pl.DataFrame]], Frames]
type Work = Callable[[pl.DataFrame], pl.DataFrame | Frames]

BATCH_BYTES = 2**24
_SENT_BYTES = 2**22


class Notes(Reporter):
    """Keeps what a task has to say, since nobody reads a worker's log."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self.warnings: list[str] = []

    def note(self, message: str) -> None:
        self.notes.append(message)

    def warn(self, message: str) -> None:
        self.warnings.append(message)

    def as_row(self) -> pl.DataFrame:
        lists = dict.fromkeys(["notes", "warnings"], pl.List(pl.String))
        return pl.DataFrame([(self.notes, self.warnings)], lists, orient="row")


def width(spark: SparkSession, size: float = 0, each: float = 4 * BATCH_BYTES) -> int:
    """How many partitions keep every core busy, and hold at most `each` of `size`."""
    cores = spark.sparkContext.defaultParallelism
    return cores * max(1, -int(-size // (each * cores)))


@cache
def _freeze(modules: int) -> None:
    """Spark collects garbage after every task. Going through numba's objects would take longer."""
    gc.collect()
    gc.freeze()


def _run(
    batches: Iterator[pa.RecordBatch], work: Stream, names: list[str], schema: pa.Schema
) -> Iterator[pa.RecordBatch]:
    frames = (pl.DataFrame(batch.rename_columns(names)) for batch in batches if batch.num_rows)
    with use_threads(1), reporter.set(Notes()):
        for result in work(frames):
            yield from as_batches(result, schema, _SENT_BYTES)
    _freeze(len(sys.modules))


def map_partitions(frame: DataFrame, work: Stream, schema: Schema) -> DataFrame:
    """Work gets the batches of one partition, and runs on one thread. Columns match by name."""
    columns, names = spark_schema(schema), frame.columns
    task = partial(_run, work=work, names=names, schema=arrow_schema(frame.sparkSession, columns))
    if re.search("[.`]", "".join(names)):  # PySpark would take these for paths to nested fields.
        frame = frame.toDF(*map(str, range(len(names))))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*pandas")  # PySpark checks it, but no row meets it.
        return frame.mapInArrow(task, columns)


def _each(work: Work, frames: Frames) -> Iterator[pl.DataFrame]:
    for frame in frames:
        result = work(frame)
        yield from [result] if isinstance(result, pl.DataFrame) else result


def gathered(frames: Frames, size: float) -> Iterator[pl.DataFrame]:
    """Join small batches into ones of about so many bytes."""
    held: list[pl.DataFrame] = []
    total = 0.0
    for frame in frames:
        held.append(frame)
        if (total := total + frame.estimated_size()) >= size:
            yield pl.concat(held, rechunk=True)
            held, total = [], 0
    if held:
        yield pl.concat(held, rechunk=True)


def map_batches(
    frame: DataFrame, work: Work, schema: Schema, size: float = BATCH_BYTES
) -> DataFrame:
    """Work gets any rows, never none, and returns a frame or yields several."""
    return map_partitions(frame, lambda frames: _each(work, gathered(frames, size)), schema)


def _whole_groups(frames: Frames, keys: Sequence[str]) -> Iterator[pl.DataFrame]:
    held: list[pl.DataFrame] = []
    for frame in frames:
        runs = frame.select(pl.struct(keys).rle_id()).to_series()
        last = int(runs.search_sorted(runs[-1]))
        if last or (held and not held[-1].select(keys).tail(1).equals(frame.select(keys).head(1))):
            yield pl.concat([*held, frame[:last]], rechunk=True)
            held = []
        held.append(frame[last:])
    if held:
        yield pl.concat(held, rechunk=True)


def map_groups(
    frame: DataFrame,
    keys: Sequence[str],
    work: Work,
    schema: Schema,
    *,
    order: Sequence[str] = (),
    partitions: int | None = None,
) -> DataFrame:
    """Work gets many whole groups at once, sorted by keys and order. Split hot keys beforehand."""
    spread = frame.repartition(partitions or width(frame.sparkSession), *keys)

    def each(frames: Frames) -> Frames:
        return _each(work, gathered(_whole_groups(frames, keys), BATCH_BYTES))

    return map_partitions(spread.sortWithinPartitions(*keys, *order), each, schema)


def map_parts(frame: DataFrame, parts: int, work: Work, schema: Schema) -> DataFrame:
    """Work gets all the rows whose `part` is one number below parts, in no order."""
    spread = frame.repartitionById(parts, frame["part"].cast("int"))
    return map_batches(spread, work, schema, float("inf"))


def settle(frame: DataFrame) -> DataFrame:
    """Compute a frame now and cut its lineage. On a cluster, it then outlives any executor."""
    spark = frame.sparkSession
    if is_local(spark):
        saved = frame.localCheckpoint()
    else:
        require_checkpoints(spark)
        saved = frame.checkpoint()
    # A checkpoint inherits its plan's guess at its size, which says nothing of what Python
    # returned: Spark would broadcast a huge frame through the driver. So the guess is dropped.
    return _from_rows(_rows(saved), saved)


def _rows(frame: DataFrame) -> Any:
    return frame._jdf.queryExecution().toRdd()


def _from_rows(rows: Any, like: DataFrame) -> DataFrame:
    spark = like.sparkSession
    made = spark._jsparkSession.internalCreateDataFrame(rows, like._jdf.schema(), False)
    return DataFrame(made, spark)


def partitions_of(frame: DataFrame) -> int:
    return int(_rows(frame).getNumPartitions())


def beside(*frames: DataFrame) -> DataFrame:
    """A union whose partition i is partition i of each frame, so that no row moves."""
    spark = frames[0].sparkSession
    java: Any = spark._jvm
    rows = [_rows(frame) for frame in frames]
    [count] = {part.getNumPartitions() for part in rows}
    union = java.org.apache.spark.rdd.SQLPartitioningAwareUnionRDD(
        spark.sparkContext._jsc.sc(), java.PythonUtils.toSeq(rows), count, rows[0].elementClassTag()
    )
    return _from_rows(union, frames[0])
