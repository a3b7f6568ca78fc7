"""Results back to files."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from retold.runtime.staging import staged


def check_output(path: Path | None, inputs: Iterable[object] = ()) -> None:
    pass


def write_table(frame: pl.DataFrame, path: Path) -> None:
    path = Path(path)
    with staged(path) as draft:
        match path.suffix:
            case ".parquet":
                frame.write_parquet(draft)
            case ".jsonl":
                frame.write_ndjson(draft)
            case ".xlsx":
                frame.write_excel(draft)
            case _:
                frame.write_csv(draft, separator="\t" if path.suffix == ".tsv" else ",")
