"""Any input as numbered pieces: packed frames of a few megabytes, all with the same columns."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import polars as pl
from pyspark import TaskContext
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql
from pyspark.sql.types import StructType

from retold.runtime.errors import InputError
from retold.runtime.progress import note, reporter, stage, warn
from retold.spark import files
from retold.spark.frames import Schema, from_polars, pack, slices, spark_schema, to_polars, unpack
from retold.spark.paths import Location, address
from retold.spark.tasks import Frames, Notes, map_partitions, settle, width
from retold.tables.header import VERBATIM, Layout
from retold.tables.read import Source, read_table

type Input = DataFrame | Source
type PieceWork = Callable[[pl.DataFrame, int], pl.DataFrame]

_KEY = ["input", "file", "start", "number"]
_PIECES: dict[str, Any] = {
    "input": pl.Int64,
    "file": pl.String,
    "start": pl.Int64,
    "number": pl.Int64,
    "rows": pl.Int64,
    "size": pl.Int64,
    "columns": pl.Binary,
    "notes": pl.List(pl.String),
    "warnings": pl.List(pl.String),
    "piece": pl.Binary,
}
_MOST_MESSAGES = 5
_FEW_PIECES, _MANY_PIECES = 16, 256


@dataclass(frozen=True)
class Table:
    """`index` has a row for each piece, in order, with the position of its first row."""

    pieces: DataFrame
    index: pl.DataFrame
    schema: pl.Schema
    spark_schema: StructType
    from_file: bool

    @property
    def height(self) -> int:
        return int(self.index["rows"].sum())

    @property
    def size(self) -> int:
        return int(self.index["size"].sum())

    def map(self, work: PieceWork, schema: Schema) -> DataFrame:
        """Call work(piece, the position of its first row) on every piece."""
        starts, columns = pack(self.index.select(*_KEY, "first_row")), self.schema

        def each(batches: Frames) -> Frames:
            index = unpack(starts)
            for batch in batches:
                placed = batch.join(index, _KEY, maintain_order="left")
                for piece, first_row in placed.select("piece", "first_row").iter_rows():
                    yield work(_conform(unpack(piece), columns), first_row)

        return map_partitions(self.pieces.select(*_KEY, "piece"), each, schema)

    def map_whole(self, work: Callable[[pl.DataFrame], Frames], schema: Schema) -> DataFrame:
        """Call work on the whole table, in one task."""
        columns = self.schema

        def whole(batches: Frames) -> Frames:
            pieces = pl.concat(batches).sort(_KEY)["piece"]
            return work(pl.concat(_conform(unpack(piece), columns) for piece in pieces))

        filled = self.pieces.where("rows > 0").select(*_KEY, "piece")
        return map_partitions(filled.coalesce(1), whole, schema)

    def survey(self, work: PieceWork) -> pl.DataFrame:
        """Bring a few rows about each piece to the driver, in the order of the pieces."""

        def packed(piece: pl.DataFrame, first_row: int) -> pl.DataFrame:
            return pl.DataFrame({"first_row": [first_row], "rows": [pack(work(piece, first_row))]})

        found = to_polars(self.map(packed, "first_row long, rows binary")).sort("first_row")
        return pl.concat(map(unpack, found["rows"]), how="diagonal_relaxed")

    def first_piece(self) -> pl.DataFrame:
        key = self.index.row(0, named=True)
        chosen = reduce(lambda rows, name: rows.where(rows[name] == key[name]), _KEY, self.pieces)
        return _conform(unpack(to_polars(chosen.select("piece")).item()), self.schema)


def _conform(piece: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    if piece.schema == schema:
        return piece
    return pl.concat([pl.DataFrame(schema=schema), piece], how="diagonal_relaxed")[schema.names()]


def _as_pieces(frames: Frames, place: tuple[int, str, int], size: int) -> Frames:
    said = Notes()
    with reporter.set(said):
        pieces = (rows for frame in frames for rows in [*slices(frame, size)] or [frame])
        for number, piece in enumerate(pieces):
            about = piece.height, piece.estimated_size(), pack(piece.clear())
            row = (*place, number, *about, said.notes, said.warnings, pack(piece))
            yield pl.DataFrame([row], _PIECES, orient="row")
            said.notes, said.warnings = [], []


def _cut(
    frames: Iterator[pl.DataFrame], way: str, input: int, layout: Layout, sizes: files.Sizes
) -> Frames:
    for (file, start), stretch in files.stretches(frames):
        parsed = files.parse_stretch(stretch, way, file, start, layout, sizes)
        yield from _as_pieces(parsed, (input, file, start), sizes.piece)


def _from_path(spark: SparkSession, path: Location, input: int, layout: Layout) -> list[DataFrame]:
    found = files.list_files(spark, path)
    ways = {file: file.way for file in found}
    if "parquet" in ways.values():  # Spark adds the columns that folders such as day=1 stand for.
        ways |= {file: "parquet" for file in found if file.address.endswith(".parquet")}
    base = address(path) if all(f.address.startswith(address(path) + "/") for f in found) else None
    parts = []
    for way in sorted(set(ways.values())):
        fetched = files.fetch(spark, way, [file for file in found if ways[file] == way], base)
        cut = partial(_cut, way=way, input=input, layout=layout, sizes=files.SIZES)
        with files.unsplit(spark) if way == "lines" else nullcontext():
            parts.append(settle(map_partitions(fetched, cut, _PIECES)))
    return parts


def _cut_partition(frames: Iterator[pl.DataFrame], input: int, sizes: files.Sizes) -> Frames:
    # For a frame that the driver made, spark_partition_id() is zero in every partition.
    context = TaskContext.get()
    assert context is not None
    place = {"_file": pl.lit(""), "_start": pl.lit(context.partitionId())}
    return _cut((frame.with_columns(**place) for frame in frames), "rows", input, Layout(), sizes)


def _from_frame(frame: DataFrame, input: int) -> DataFrame:
    if len(set(frame.columns)) < len(frame.columns):
        raise InputError("Two columns of the DataFrame have the same name. Rename one.")
    cut = partial(_cut_partition, input=input, sizes=files.SIZES)
    return settle(map_partitions(frame, cut, _PIECES))


def _is_path(data: object) -> bool:
    return isinstance(data, str | os.PathLike)


def _pieces(spark: SparkSession, data: Input, input: int, layout: Layout) -> list[DataFrame]:
    if isinstance(data, DataFrame):
        return [_from_frame(data, input)]
    if isinstance(data, str | os.PathLike):
        return _from_path(spark, data, input, layout)
    pieces = _as_pieces([read_table(data, layout)], (input, "", 0), files.SIZES.piece)
    return [from_polars(spark, pl.concat([pl.DataFrame(schema=_PIECES), *pieces]))]


def repeat_messages(said: pl.DataFrame) -> None:
    """Say what the tasks said, each thing once."""
    for column, say in (("notes", note), ("warnings", warn)):
        messages = said[column].explode().drop_nulls().unique(maintain_order=True)
        for message in messages.head(_MOST_MESSAGES):
            say(message)
        if len(messages) > _MOST_MESSAGES:
            say(f"And {len(messages) - _MOST_MESSAGES:,} more such, about other parts.")


def _common_schema(index: pl.DataFrame) -> pl.Schema:
    empties = list(map(unpack, index["columns"].unique(maintain_order=True)))
    if not all(VERBATIM in empty for empty in empties):
        empties = [empty.drop(VERBATIM, strict=False) for empty in empties]
    try:
        return pl.concat([pl.DataFrame(), *empties], how="diagonal_relaxed").schema
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(
            f"A column changes its type within the input ({cause}). Give it one type."
        ) from None


def _is_lopsided(index: pl.DataFrame, cores: int) -> bool:
    """Whether one partition holds so many of the pieces that spreading them out will pay."""
    most = max(index["piece"].unique_counts(), default=0)
    return most > min(max(_FEW_PIECES, 1.5 * index.height / cores), _MANY_PIECES)


def read_pieces(spark: SparkSession, inputs: Sequence[Input], layout: Layout) -> Table:
    """Several inputs count as one table, in the order given."""
    with stage("Reading"):
        parts = [
            part for at, data in enumerate(inputs) for part in _pieces(spark, data, at, layout)
        ]
        pieces = reduce(
            DataFrame.union, parts or [from_polars(spark, pl.DataFrame(schema=_PIECES))]
        )
        index = to_polars(pieces.withColumn("piece", sql.spark_partition_id())).sort(_KEY)
        repeat_messages(index)
        filled = index.filter(pl.col("rows") > 0)
        schema = _common_schema(filled if filled.height else index)
        index = filled.with_columns(first_row=pl.col("rows").cum_sum() - pl.col("rows"))
        if _is_lopsided(index, width(spark)):
            wanted = min(width(spark, int(index["size"].sum())), index.height)
            pieces = settle(pieces.repartition(wanted))
    own = inputs[0].schema if len(inputs) == 1 and isinstance(inputs[0], DataFrame) else None
    return Table(pieces, index, schema, own or spark_schema(schema), all(map(_is_path, inputs)))
