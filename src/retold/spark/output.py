"""Results back to any place that Spark can reach, whole or not at all."""

import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path, PurePosixPath

import polars as pl
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

from retold.runtime.errors import InputError
from retold.runtime.progress import stage
from retold.spark.frames import pack, to_polars, unpack
from retold.spark.paths import Location, Place, address, local_path
from retold.spark.session import cause_of, plain_errors
from retold.spark.tasks import BATCH_BYTES, Frames, gathered, map_batches, map_partitions
from retold.tables.content import split_suffix
from retold.tables.sheet import check_rows
from retold.tables.write import check_output, write_table

_LINES = (".csv", ".tsv", ".jsonl", ".txt")
_CODECS = {"": "none", ".gz": "gzip", ".bz2": "bzip2", ".zst": "zstd"}
_PART = re.compile(r"\.?(part-\d+-.*\.parquet|_SUCCESS)(\.crc)?")


def _format(path: Location) -> tuple[str, str]:
    return split_suffix(Path(PurePosixPath(address(path)).name))


def check_target(spark: SparkSession, path: Location | None, inputs: Iterable[object]) -> None:
    """Refuse now what write_frame would refuse after the work."""
    if path is None:
        return
    suffix, compression = _format(path)
    local = local_path(path)
    whole = suffix == ".parquet" or (suffix == ".xlsx" and local)
    if not ((whole and not compression) or (suffix in _LINES and compression in _CODECS)):
        raise InputError(f"Spark cannot write {path}. End it in .parquet, .csv, .tsv or .jsonl.")
    try:
        target = Place(spark, path)
        is_folder = target.is_folder()
    except (PySparkException, Py4JJavaError) as error:
        raise InputError(f"Cannot write {path} ({cause_of(error)}). Check the path.") from None
    for data in inputs:
        if isinstance(data, str | Path) and Place(spark, data).overlaps(target):
            raise InputError(f"{path} is already an input or output, or in one. Choose another.")
    if is_folder and not (suffix == ".parquet" and all(map(_PART.fullmatch, target.names()))):
        raise InputError(f"{path} is a folder, and not an earlier result. Choose another name.")
    if local and not is_folder:
        check_output(local)


def check_targets(
    spark: SparkSession, outputs: Sequence[Location | None], inputs: Sequence[object]
) -> None:
    for position, path in enumerate(outputs):
        check_target(spark, path, [*inputs, *outputs[:position]])


def _as_lines(frame: pl.DataFrame, suffix: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        write_table(frame, path := Path(folder, f"rows{suffix}"))
        return path.read_bytes()


def _blocks(frames: Iterator[pl.DataFrame], empty: pl.DataFrame, suffix: str) -> Frames:
    """The local writer's lines. Spark ends each block with a line break."""
    header = _as_lines(empty, suffix)
    if header:
        yield pl.DataFrame({"lines": [header[:-1]]})
    for frame in gathered(frames, BATCH_BYTES):
        yield pl.DataFrame({"lines": [_as_lines(frame, suffix)[len(header) : -1]]})


def in_batches(frame: DataFrame) -> Frames:
    """Pass the rows through the driver in order, a partition at a time."""
    packed = map_batches(frame, lambda rows: pl.DataFrame({"rows": [pack(rows)]}), "rows binary")
    return (unpack(row[0]) for row in packed.toLocalIterator())


def write_parts(frame: DataFrame, folder: Place) -> list[str]:
    """Write a new folder that holds Parquet parts and nothing else. Give their names in order."""
    frame.write.parquet(folder.address, compression="zstd")
    for name in folder.names():
        if name.startswith((".", "_")):
            (folder / name).remove()
    return folder.names()


def write_frame(frame: DataFrame, path: Location) -> None:
    """Parquet becomes a folder of parts. Lines become one file, which one task writes."""
    suffix, compression = _format(path)
    if suffix == ".xlsx":
        check_rows(frame.count())
        write_table(to_polars(frame), local_path(path) or path)
        return
    target = Place(frame.sparkSession, path)
    try:
        with stage("Writing"), plain_errors(), target.draft() as draft:
            if suffix == ".parquet":
                write_parts(frame, draft)
                target.replace_with(draft)
                return
            render = partial(_blocks, empty=to_polars(frame.limit(0)), suffix=suffix)
            lines = map_partitions(frame.coalesce(1), render, "lines string")
            lines.write.text(draft.address, _CODECS[compression], lineSep="\n")
            [name] = (name for name in draft.names() if name.startswith("part-"))
            target.replace_with(draft / name)
    except (PySparkException, Py4JJavaError) as error:
        raise InputError(f"Cannot write {path} ({cause_of(error)}). Try another place.") from None
