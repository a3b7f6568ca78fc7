"""Turn inputs into a study's documents, with ids that stay unique as the study grows."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import polars as pl

from retold.runtime.errors import InputError
from retold.runtime.progress import note, warn
from retold.study.spellings import source_key
from retold.tables.documents import Columns, read_documents
from retold.tables.items import is_of_items
from retold.tables.kinds import holds_documents
from retold.tables.read import Files, Source
from retold.tables.stacking import stack
from retold.tables.values import some_of
from retold.tables.where import NoMatch
from retold.tables.write import flat_cells

type Inputs = Source | Sequence[Source]

_FIRST_COLUMNS = ("id", "time", "time_precision", "source", "title", "text")
CONTENT = ("text", "time", "source")


def list_inputs(data: Inputs) -> list[Source]:
    """A list of Path objects or tables is several inputs. Any other list is one, of documents."""
    items = list(data) if isinstance(data, list | tuple) else []
    if items and all(isinstance(item, str) and os.path.isfile(item) for item in items):  # noqa: PTH113
        warn("A list of strings is read as texts. To read these files, give Path objects.")
    several = all(isinstance(item, os.PathLike) or hasattr(type(item), "columns") for item in items)
    if not items or not several:
        return [data]
    # The shell makes an input of each message in mail/*.eml, and some will have no text.
    paths = [Path(item) for item in items if isinstance(item, os.PathLike)]
    if len(paths) == len(items) > 1 and all(map(holds_documents, paths)):
        return [Files(paths)]
    if sum(path.suffix == ".txt" for path in paths) > 1:
        note("Each line of a .txt is a document. For one to a file, give the folder, or '*.txt'.")
    return items


def content_ids(table: pl.DataFrame, before: pl.Series | int = 0) -> pl.Series:
    """Hash text, time, source and occurrence number. This must never change: studies store it.

    `before` counts the rows with the same content in earlier parts of the input.
    """
    occurrence = pl.int_range(pl.len()).over(CONTENT) + before
    parts = (occurrence, pl.col("time").dt.epoch("us"), pl.col("source"), pl.col("text"))
    joined = pl.concat_str((part.cast(pl.String).fill_null("") for part in parts), separator="\0")
    keys = table.select(joined.cast(pl.Binary)).to_series()
    return pl.Series("id", [hashlib.sha256(key).hexdigest()[:20] for key in keys], pl.String)


def _storable(column: pl.Series) -> pl.Series:
    """Parquet holds neither Python objects nor records without fields, so those become text."""
    if column.dtype.is_object():
        return pl.Series(column.name, [None if v is None else str(v) for v in column], pl.String)
    if "Struct({})" in repr(column.dtype):
        return flat_cells(column.to_frame()).to_series()
    return column


def as_stored(table: pl.DataFrame) -> pl.DataFrame:
    table = pl.DataFrame([_storable(column) for column in table])
    return table.select(*_FIRST_COLUMNS, pl.exclude(_FIRST_COLUMNS))


def without_known(table: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """Drop the documents that are known already. A known id with other content is an error."""
    if table["id"].dtype != known["id"].dtype:
        table, known = (frame.cast({"id": pl.String}) for frame in (table, known))
    all_known = known
    known = known.select("id", *CONTENT).filter(pl.col("id").is_in(table["id"].implode()))
    same = pl.all_horizontal(
        *(pl.col(name).eq_missing(pl.col(f"{name}_known")) for name in ("text", "time")),
        source_key(pl.col("source")).eq_missing(source_key(pl.col("source_known"))),
    )
    changed = table.select(known.columns).join(known, on="id", suffix="_known").filter(~same)
    if len(changed) and is_of_items(table):
        note(f"Documents with a known id and other content, given an ending: {len(changed):,}.")
        rows = table["id"].is_in(changed["id"].implode()).arg_true()
        endings = content_ids(table[rows]).str.head(8)
        ids = table["id"].clone().scatter(rows, table["id"].gather(rows) + "#" + endings)
        return without_known(table.with_columns(ids), all_known)
    if len(changed):
        raise InputError(
            f"These ids are known already, with another text, time or source: "
            f"{some_of(changed['id'].sort())}. Give the new documents new ids, or give --id '' to "
            "have ids made from their content."
        )
    return table.filter(~pl.col("id").is_in(known["id"].implode()))


def readable[I, T](inputs: Sequence[I], read: Callable[[I], T], columns: Columns) -> Iterator[T]:
    """Read each input that has rows. It is an error only if none has."""
    found = False
    for position, data in enumerate(inputs, 1):
        try:
            yield read(data)
            found = True
        except NoMatch:
            if position == len(inputs) and not found:
                raise
            warn(f"Input {position} has no rows{' that meet --where' * bool(columns.where)}.")


def read_inputs(inputs: Sequence[Source], columns: Columns) -> tuple[pl.DataFrame, int]:
    """Give the documents of all inputs, each once, and the number of rows that were read."""
    tables: list[pl.DataFrame] = []
    rows = 0
    for documents in readable(inputs, lambda data: read_documents(data, columns), columns):
        table = as_stored(documents.table)
        rows += len(table)
        if not documents.ids_given:
            table = table.with_columns(content_ids(table))
        tables.append(without_known(table, stack(tables)) if tables else table)
    return stack(tables), rows
