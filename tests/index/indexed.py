"""Index a table directly, without tracing it."""

from pathlib import Path

import numpy as np
import polars as pl

from retold.index.build import Contents, read_index, write_index
from retold.index.finder import Finder
from retold.index.request import Request
from retold.index.store import scratch_folder


def finder_of(texts, lifts=None, origins=None, **columns):
    empty = pl.lit(None, pl.Datetime("us", "UTC"))
    table = pl.DataFrame({"id": range(len(texts)), "text": texts} | columns)
    table = table if "time" in table else table.with_columns(time=empty)
    lifts = {name: np.array(lift) for name, lift in (lifts or {}).items()}
    with scratch_folder() as scratch:
        folder = Path(scratch) / "index"
        write_index(Contents(table, ["text", "title"], ["id"], ["reach"], lifts, origins), folder)
        return Finder(read_index(folder), table, [])


def rows(finder, query, **options):
    return sorted(finder.ranked(Request(query, limit=None, **options)))


def marked(finder, query, text):
    return [text[start:end] for start, end in finder.highlight(query, text)]
