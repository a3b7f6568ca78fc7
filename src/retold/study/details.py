"""What the user knows about each source, such as its party. The explorer makes facets of it."""

import polars as pl

from retold.runtime.errors import InputError
from retold.runtime.progress import warn
from retold.study.folder import Change, Snapshot
from retold.tables.columns import flatten, require_column
from retold.tables.documents import USUAL_NAMES
from retold.tables.header import Layout
from retold.tables.read import Source, read_table
from retold.tables.values import as_names, count_rows

DETAILS = "source_details"


def read_details(data: Source) -> pl.DataFrame:
    """A `source` column without repeats, and then the table's other columns."""
    names = ["source", *USUAL_NAMES["source"], "name"]
    table = flatten(read_table(data, Layout(names)))
    key = require_column(table, names)
    if table.width == 1:
        raise InputError("--sources has only names. Add a column, such as party, to compare by.")
    others = (as_names(cell) if cell.dtype == pl.String else cell for cell in table.drop(key))
    table = pl.DataFrame([as_names(table[key]).alias("source"), *others])
    table = table.filter(pl.any_horizontal(pl.all().is_not_null()))
    if nameless := table["source"].null_count():
        warn(f"Left out {count_rows(nameless)} of --sources with no source.")
    table = table.drop_nulls("source").unique(maintain_order=True)
    if len(repeated := table["source"].filter(table["source"].is_duplicated())):
        raise InputError(
            f"Rows of --sources disagree about {repeated[0][:80]!r}. Keep one for each source."
        )
    return table


def store_details(details: pl.DataFrame, sources: pl.Series, change: Change) -> None:
    """Rows for unknown sources are stored too, since a later `add` may bring them."""
    sources = sources.drop_nulls().unique().sort()
    if len(lacking := sources.filter(~sources.is_in(details["source"].implode()))):
        warn(
            f"--sources has no row for {len(lacking):,} of {len(sources):,} sources, such as "
            f"{lacking[0][:80]!r}. Names must be spelt as in the documents."
        )
    change.append(DETAILS, details)


def stored_details(study: Snapshot) -> pl.DataFrame:
    if DETAILS in study.manifest.tables:
        return study.read(DETAILS)
    return pl.DataFrame(schema={"source": pl.String})
