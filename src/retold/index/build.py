"""Write a table into a tantivy index."""

import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import tantivy

from retold.index.fields import LONGEST_VALUE, Field, describe_columns
from retold.index.words import fold
from retold.runtime.arrays import Floats
from retold.runtime.progress import stage

ROW = "row"
# tantivy multiplies a score by log2(2 + weight), which is never under 1, so lifts are scaled up.
LIFT_SCALE = 2
_CONTENTS = "contents.json"
_BLOCK_BYTES = 1 << 22
# One writer with this much room makes one segment of a few million short texts. Ties between
# hits then fall in row order.
_WRITER_BYTES = 1 << 30


class Contents(NamedTuple):
    """A table to index. Each lift is a factor for each row's text score."""

    table: pl.DataFrame
    prose: Sequence[str]
    keys: Sequence[str]
    counts: Sequence[str]
    lifts: Mapping[str, Floats]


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
            builder.add_integer_field(name, fast=True)
    return builder.build()


def _prepared(column: pl.Series) -> pl.Series:
    """Fold words, and leave out values that are too long. tantivy takes lists, but no nulls."""
    if column.dtype != pl.List:
        column = column.reshape((-1, 1)).arr.to_list().list.drop_nulls()
    if column.name.endswith("_value"):
        column = column.list.filter(pl.element().str.len_chars() <= LONGEST_VALUE)
    elif column.name.endswith("_words"):
        distinct = column.explode().drop_nulls().unique()
        folded = pl.Series(list(map(fold, distinct)), dtype=pl.String)
        column = column.list.eval(pl.element().replace(distinct, folded))
    return column.fill_null([])


def write_index(contents: Contents, folder: Path) -> None:
    table = contents.table
    described = list(describe_columns(table, contents.prose, contents.keys, contents.counts))
    # A lift that is the same for all changes no order, and tantivy is quicker without it.
    lifts = {name: lift for name, lift in contents.lifts.items() if (lift != lift[:1]).any()}
    columns = pl.DataFrame([part for _, parts in described for part in parts]).with_columns(
        pl.int_range(pl.len()).alias(ROW),
        *(pl.Series(name, np.exp2(LIFT_SCALE * lift) - 2) for name, lift in lifts.items()),
    )
    folder.mkdir()
    writer = tantivy.Index(_schema(columns), str(folder)).writer(_WRITER_BYTES, num_threads=1)
    filled = columns.select(column for column in columns if column.count())
    block = 1 + _BLOCK_BYTES * len(table) // (1 + int(filled.estimated_size()))
    with stage("Indexing for search", len(table)) as advance:
        for rows in filled.iter_slices(block):
            for line in pl.DataFrame(list(map(_prepared, rows))).write_ndjson().split("\n")[:-1]:
                writer.add_json(line)
            advance(len(rows))
        writer.commit()
        writer.wait_merging_threads()
    fields = [field for field, _ in described]
    (folder / _CONTENTS).write_text(json.dumps([fields, list(lifts)]))
    for file in folder.glob("*.json"):  # tantivy keeps its own from other users.
        shutil.copymode(folder / _CONTENTS, file)


class Opened(NamedTuple):
    schema: tantivy.Schema
    searcher: tantivy.Searcher
    fields: list[Field]
    lifts: list[str]


def read_index(folder: Path) -> Opened:
    """Map an index into memory, where it stays usable even if its files are removed."""
    fields, lifts = json.loads((folder / _CONTENTS).read_bytes())
    index = tantivy.Index.open(str(folder))
    index.config_reader(reload_policy="manual")
    return Opened(index.schema, index.searcher(), [Field(*field) for field in fields], lifts)
