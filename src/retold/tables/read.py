"""Any file, frame or list as one Polars frame."""

import gzip
import os
from collections.abc import Iterable
from compression import zstd
from pathlib import Path
from typing import Any, Protocol

import polars as pl

from retold.runtime.errors import InputError


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


type Source = str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | ArrowStream | Iterable[Any]


def read_table(data: Source) -> pl.DataFrame:
    if isinstance(data, pl.DataFrame):
        return data
    if not isinstance(data, str | os.PathLike):
        if isinstance(data, list) and not (data and isinstance(data[0], dict)):
            return pl.DataFrame({"text": data})
        return pl.DataFrame(data)
    path = Path(data)
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    content = path.read_bytes()
    if path.suffix in (".gz", ".zst"):
        content = (gzip if path.suffix == ".gz" else zstd).decompress(content)
        path = path.with_suffix("")
    match path.suffix:
        case ".parquet":
            return pl.read_parquet(content)
        case ".jsonl":
            return pl.read_ndjson(content, infer_schema_length=None)
        case ".txt":
            return pl.read_lines(content, name="text")
    separator = "\t" if path.suffix == ".tsv" else ","
    return pl.read_csv(content, infer_schema=False, separator=separator)
