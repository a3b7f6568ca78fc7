"""Polars frames to Spark and back, as Arrow."""

import io
from collections.abc import Iterator, Mapping
from typing import Any, cast

import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import DataType, StructType

# Spark's own form, its text such as "row long, text string", or a Polars schema.
type Schema = StructType | str | Mapping[str, Any]

_WIDER: dict[Any, Any] = {
    **dict.fromkeys([pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64], pl.Int64),
    **dict.fromkeys([pl.Null, pl.Categorical, pl.Enum, pl.Time], pl.String),
    pl.Int128: pl.Decimal(38, 0),
    pl.Float16: pl.Float32,
    pl.Duration: pl.Duration("us"),
}


def _storable(dtype: Any) -> Any:
    """The nearest type that Spark has."""
    match dtype:
        case pl.List() | pl.Array():
            return pl.List(_storable(dtype.inner))
        case pl.Struct():
            return pl.Struct({field.name: _storable(field.dtype) for field in dtype.fields})
        case pl.Datetime():
            return pl.Datetime("us", dtype.time_zone and "UTC")
    return _WIDER.get(dtype.base_type(), dtype)


def spark_schema(schema: Schema) -> StructType:
    if isinstance(schema, StructType):
        return schema
    if isinstance(schema, str):
        return cast("StructType", DataType.fromDDL(schema))
    empty = pl.DataFrame(schema={name: _storable(dtype) for name, dtype in schema.items()})
    return from_arrow_schema(empty.to_arrow().schema)


def arrow_schema(spark: SparkSession, schema: StructType) -> pa.Schema:
    large = spark.conf.get("spark.sql.execution.arrow.useLargeVarTypes") == "true"
    return to_arrow_schema(schema, timezone="UTC", prefers_large_types=large)


def as_arrow(frame: pl.DataFrame, schema: pa.Schema) -> pa.Table:
    """Spark has no unsigned numbers, so a 64-bit hash keeps its bits and takes a sign."""
    columns = [frame[name] for name in schema.names]
    signed = (c.reinterpret(signed=True) if c.dtype == pl.UInt64 else c for c in columns)
    return pl.DataFrame([c.cast(_storable(c.dtype)) for c in signed]).to_arrow().cast(schema)


def as_batches(frame: pl.DataFrame, schema: pa.Schema, size: int) -> Iterator[pa.RecordBatch]:
    for rows in slices(frame, size):
        yield from as_arrow(rows.rechunk(), schema).to_batches()


def slices(frame: pl.DataFrame, size: int) -> Iterator[pl.DataFrame]:
    """Runs of rows, of about so many bytes each."""
    return frame.iter_slices(1 + int(size * frame.height / (frame.estimated_size() + 1)))


def from_polars(spark: SparkSession, frame: pl.DataFrame) -> DataFrame:
    """For a small frame."""
    schema = spark_schema(frame.schema)
    if frame.is_empty():  # PySpark fails on an Arrow table with lists and no rows.
        return spark.createDataFrame([], schema)
    return spark.createDataFrame(as_arrow(frame, arrow_schema(spark, schema)), schema)


def to_polars(frame: DataFrame) -> pl.DataFrame:
    """Bring every row to the driver."""
    return pl.DataFrame(frame.toArrow())


def pack(frame: pl.DataFrame) -> bytes:
    """A whole frame as one cell, which Spark moves without looking at its rows."""
    return frame.write_ipc_stream(None).getvalue()


def unpack(cell: bytes) -> pl.DataFrame:
    return pl.read_ipc_stream(io.BytesIO(cell))
