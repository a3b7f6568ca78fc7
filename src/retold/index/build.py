"""Write a table into a tantivy index, or bring an earlier index up to date with it."""

import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import tantivy

from retold.index.fields import LONGEST_VALUE, Field, describe_columns
from retold.index.words import fold_column
from retold.runtime.arrays import Floats, Hashes, Ids
from retold.runtime.progress import stage

ROW = "row"
# tantivy multiplies a score by log2(2 + weight), so lifts are scaled up. Whole weights keep
# three digits of a lift, are quick to read, and do not change with PageRank's last digits.
LIFT_SCALE = 12
_CONTENTS, _HASHES, _ORIGINS = "contents.json", "hashes.npy", "origins.npy"
_BLOCK_BYTES = 1 << 22
# One writer with this much room makes one segment of a few million short texts. Ties between
# hits then fall in row order.
_WRITER_BYTES = 1 << 30
# A replaced row still counts in BM25's statistics. So an index is built afresh if that takes only
# a few seconds, or once this share of its rows has been replaced.
_QUICK_BYTES, _MOST_REPLACED = 1 << 26, 0.1


class Contents(NamedTuple):
    """A table to index. Each lift is a factor for each row's text score.

    `origins` has the row that each row copies, or -1.
    """

    table: pl.DataFrame
    prose: Sequence[str]
    keys: Sequence[str]
    counts: Sequence[str]
    lifts: Mapping[str, Floats]
    origins: Ids | None = None


def _schema(columns: pl.DataFrame) -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name, dtype in columns.schema.items():
        if name.endswith("_words"):
            builder.add_text_field(name, tokenizer_name="whitespace")
        elif name.endswith("_value"):
            builder.add_text_field(name, fast=True, tokenizer_name="raw", index_option="basic")
        elif dtype.is_float():
            builder.add_float_field(name, fast=True)
        else:
            builder.add_integer_field(name, indexed=name == ROW, fast=True)
    return builder.build()


def _prepared(column: pl.Series) -> pl.Series:
    """Fold words, and leave out values that are too long. tantivy takes lists, but no nulls."""
    if column.dtype == pl.String and column.name.endswith("_words"):
        return fold_column(column.fill_null(""))
    if column.dtype.is_numeric() and not column.has_nulls():
        return column
    if column.dtype != pl.List:
        column = column.reshape((-1, 1)).arr.to_list().list.drop_nulls()
    if column.name.endswith("_value"):
        column = column.list.filter(pl.element().str.len_chars() <= LONGEST_VALUE)
    elif column.name.endswith("_words"):
        distinct = column.explode().drop_nulls().unique()
        column = column.list.eval(pl.element().replace(distinct, fold_column(distinct)))
    return column.fill_null([])


def _add_rows(writer: tantivy.IndexWriter, columns: pl.DataFrame) -> None:
    filled = columns.select(column for column in columns if column.count())
    block = 1 + _BLOCK_BYTES * len(columns) // (1 + int(filled.estimated_size()))
    with stage("Indexing for search", len(columns)) as advance:
        for rows in filled.iter_slices(block):
            for line in pl.DataFrame(list(map(_prepared, rows))).write_ndjson().split("\n")[:-1]:
                writer.add_json(line)
            advance(len(rows))
        writer.commit()
        writer.wait_merging_threads()


def _outdated(earlier: Path, names: list[str], hashes: Hashes) -> tuple[list[int], int, int] | None:
    """The rows to replace, the rows that it has, and how many will have been replaced in all."""
    stored, old = json.loads((earlier / _CONTENTS).read_bytes()), np.load(earlier / _HASHES)
    if stored["columns"] != names or old.size > hashes.size:
        return None
    changed = np.flatnonzero(old != hashes[: old.size])
    replaced = stored["replaced"] + changed.size
    return None if replaced > _MOST_REPLACED * old.size else (changed.tolist(), old.size, replaced)


def write_index(contents: Contents, folder: Path, earlier: Path | None = None) -> None:
    """If few rows differ from those of the `earlier` index, start from a copy of that."""
    table, origins = contents.table, contents.origins
    described = list(describe_columns(table, contents.prose, contents.keys, contents.counts))
    lifts = {name: np.exp2(LIFT_SCALE * lift).round() - 2 for name, lift in contents.lifts.items()}
    # A lift that is the same for all changes no order, and tantivy is quicker without it.
    lifts = {name: lift for name, lift in lifts.items() if (lift != lift[:1]).any()}
    columns = pl.DataFrame([part for _, parts in described for part in parts]).with_columns(
        pl.int_range(pl.len()).alias(ROW),
        *(pl.Series(name, lift).cast(pl.Int64) for name, lift in lifts.items()),
    )
    schema, hashes = _schema(columns), columns.hash_rows().to_numpy()
    changed, kept, replaced = list[int](), 0, 0
    is_slow = columns.estimated_size() > _QUICK_BYTES
    if earlier and is_slow and (outdated := _outdated(earlier, columns.columns, hashes)):
        changed, kept, replaced = outdated
        shutil.copytree(earlier, folder)
    folder.mkdir(exist_ok=True)
    writer = tantivy.Index(schema, str(folder)).writer(_WRITER_BYTES, num_threads=1)
    if changed:
        writer.delete_documents_by_query(tantivy.Query.term_set_query(schema, ROW, changed))
    _add_rows(writer, pl.concat([columns[changed], columns[kept:]]))
    np.save(folder / _HASHES, hashes)
    np.save(folder / _ORIGINS, np.full(len(table), -1) if origins is None else origins)
    stored: dict[str, object] = {"fields": [field for field, _ in described], "lifts": list(lifts)}
    stored |= {"columns": columns.columns, "replaced": replaced}
    (folder / _CONTENTS).write_text(json.dumps(stored))
    for file in folder.glob("*.json"):  # tantivy keeps its own from other users.
        shutil.copymode(folder / _CONTENTS, file)


class Opened(NamedTuple):
    schema: tantivy.Schema
    searcher: tantivy.Searcher
    fields: list[Field]
    lifts: list[str]
    origins: Ids


def read_index(folder: Path) -> Opened:
    """Map an index into memory, where it stays usable even if its files are removed."""
    stored = json.loads((folder / _CONTENTS).read_bytes())
    index = tantivy.Index.open(str(folder))
    index.config_reader(reload_policy="manual")
    fields = [Field(*field) for field in stored["fields"]]
    return Opened(
        index.schema, index.searcher(), fields, stored["lifts"], np.load(folder / _ORIGINS)
    )
