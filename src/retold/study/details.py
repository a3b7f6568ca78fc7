"""What the user knows about each source, such as its party. The explorer makes facets of it."""

import polars as pl

from retold.runtime.errors import InputError
from retold.runtime.progress import warn
from retold.study.folder import Change, Snapshot
from retold.study.spellings import source_key
from retold.tables.columns import flatten, require_column
from retold.tables.documents import USUAL_NAMES
from retold.tables.header import Layout
from retold.tables.read import Source, read_table
from retold.tables.values import as_names, count_rows

DETAILS = "source_details"
_KEY = source_key(pl.col("source"))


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
    table = table.drop_nulls("source")
    table = table.filter(
        table.with_columns(_KEY).select(pl.struct(pl.all()).is_first_distinct()).to_series()
    )
    if len(repeated := table.filter(_KEY.is_duplicated())["source"]):
        raise InputError(
            f"Rows of --sources disagree about {repeated[0][:80]!r}. Keep one for each source."
        )
    return table


def _respelt(details: pl.DataFrame, sources: pl.Series) -> pl.DataFrame:
    """Spell names as the study does, unless that would give a source two rows."""
    names = sources.to_frame().with_columns(key=_KEY).unique("key")
    names = names.filter(~pl.col("source").is_in(details["source"].implode()))
    shown = _KEY.replace_strict(names["key"], names["source"], default=None, return_dtype=pl.String)
    return details.with_columns(
        source=pl.coalesce(pl.when(_KEY.is_first_distinct()).then(shown), "source")
    )


def carry_details(before: Snapshot, sources: pl.Series, change: Change) -> None:
    """Keep the stored details, if any, following the spelling of the sources."""
    if DETAILS in before.manifest.tables:
        stored = before.read(DETAILS)
        details = _respelt(stored, sources.drop_nulls().unique().sort())
        if details.equals(stored):
            change.keep(before.manifest, [DETAILS])
        else:
            change.append(DETAILS, details)


def fit_details(details: pl.DataFrame, sources: pl.Series) -> pl.DataFrame:
    """Rows for unknown sources are stored too, since a later `add` may bring them."""
    sources = sources.drop_nulls().unique().sort()
    details = _respelt(details, sources)
    if len(lacking := sources.filter(~sources.is_in(details["source"].implode()))):
        warn(
            f"--sources has no row for {len(lacking):,} of {len(sources):,} sources, such as "
            f"{lacking[0][:80]!r}. Names must be spelt as in the documents."
        )
    return details


def stored_details(study: Snapshot) -> pl.DataFrame:
    if DETAILS in study.manifest.tables:
        return study.read(DETAILS)
    return pl.DataFrame(schema={"source": pl.String})
