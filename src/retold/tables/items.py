"""Messages, pages and other loose documents, and the table that they make."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from pathlib import Path
from typing import NamedTuple

import polars as pl

from retold.runtime.progress import note, warn
from retold.tables.content import read_content, unpack
from retold.tables.dates import parse_written
from retold.tables.values import counted

_BATCH = 2000
# Nobody can be asked whether a stranger's 01/02/2024 is in January.
_UNCLEAR_DATE = r"(^|[^\d./-])\d\d?[\s./-]+\d\d?[\s./-]+\d{2,4}\b"
# Outside these years, a message's date is forged or comes from an unset clock.
_MAIL_YEARS = 1971, 2099


class File(NamedTuple):
    path: Path
    # What the user knows it as: its place in the folder that they named.
    name: str
    kind: str
    # All that came through a pipe, which cannot be opened again.
    piped: bytes | None = None

    def read(self) -> bytes:
        return read_content(self.path) if self.piped is None else self.piped

    def blocks(self) -> Iterator[bytes]:
        return unpack(self.path) if self.piped is None else iter([self.piped])


class Item(NamedTuple):
    id: str
    text: str | None = None
    # As written. The second stands in where the first is missing or cannot be read.
    time: str | None = None
    received: str | None = None
    source: str | None = None
    title: str | None = None
    subject: str | None = None
    author: str | None = None
    to: str | None = None
    url: str | None = None
    links: Sequence[str] | None = None
    file: str | None = None
    # Why it could not be read in full.
    fault: str | None = None


def _frame(items: Sequence[Item]) -> pl.DataFrame:
    columns = dict(zip(Item._fields, zip(*items, strict=True), strict=True))
    links = columns.pop("links")
    # Polars is slow to take Python's lists, and no id or address holds a line break.
    lines = pl.Series("links", [(each and "\n".join(each)) or None for each in links], pl.String)
    frame = pl.DataFrame(columns, dict.fromkeys(columns, pl.String))
    return frame.with_columns(lines.str.split("\n")).select(Item._fields)


def _instants(written: pl.Series) -> pl.DataFrame:
    written = written.set(written.str.contains(_UNCLEAR_DATE).fill_null(False), None)
    return parse_written(written, "dmy").select(
        time=pl.col("utc").dt.truncate("1s").dt.replace_time_zone("UTC"),
        time_precision=pl.when(pl.col("utc").is_not_null()).then(
            pl.col("precision").fill_null("second")
        ),
    )


def _with_times(table: pl.DataFrame) -> pl.DataFrame:
    stated = _instants(table["time"])
    is_mail = table["subject"].is_not_null()
    years = stated["time"].dt.year()
    usable = years.is_not_null() & (years.is_between(*_MAIL_YEARS) | ~is_mail)
    received = _instants(table["received"].set(usable, None))
    times = [a.zip_with(usable, b) for a, b in zip(stated, received, strict=True)]
    if (lost := table.filter(table["time"].is_not_null() & times[0].is_null())).height:
        warn(
            f"There is no believable date in {counted(lost.height, 'document')}, such as "
            f"{lost['time'][0][:60]!r} in {lost['file'][0]}. They count as undated."
        )
    return table.with_columns(times).drop("received")


def _distinct(ids: pl.Series) -> pl.Series:
    """Mail is sent twice under one Message-ID, and a feed is saved again with the same entries."""
    if repeats := ids.len() - ids.n_unique():
        note(f"Ids that came again were given the endings #2, #3 and so on: {repeats:,}.")
    id, turn = pl.col("id"), pl.int_range(1, pl.len() + 1).over("id")
    while ids.n_unique() < ids.len():
        numbered = pl.when(turn > 1).then(pl.format("{}#{}", id, turn)).otherwise(id)
        ids = ids.to_frame().select(id=numbered).to_series()
    return ids


def _report_faults(table: pl.DataFrame) -> None:
    if (faulty := table.filter(pl.col("fault").is_not_null())).height:
        first = faulty.row(0, named=True)
        warn(
            f"{faulty.height:,} of {counted(table.height, 'document')} could not be read in full, "
            f"such as {first['id'][:80]!r} in {first['file']}: {first['fault']} Each keeps its "
            "row, with the cause in the column 'fault'."
        )


def as_table(items: Iterable[Item]) -> pl.DataFrame:
    """A row for each item. Columns that no item fills are left out."""
    frames = [_frame(batch) for batch in batched(items, _BATCH, strict=False)]
    if not frames:
        return pl.DataFrame()
    table = pl.concat(frames, rechunk=True)
    table = _with_times(table.with_columns(_distinct(table["id"])))
    _report_faults(table)
    if table["title"].count():
        table = table.with_columns(title=pl.coalesce("title", "subject"))
    return table.select(c for c in table if c.count() or c.name in ("id", "text"))


def is_of_items(table: pl.DataFrame) -> bool:
    """Whether the ids came with the documents, so that the user cannot answer for them."""
    own = {*Item._fields, "time_precision", "text_original"}
    return "file" in table and table["id"].dtype == pl.String and own.issuperset(table.columns)


def as_edges(table: pl.DataFrame) -> pl.DataFrame:
    """From each page to those that it links to, and from each reply to what it answers."""
    if "links" not in table:
        return pl.DataFrame()
    source = pl.coalesce(pl.selectors.by_name("url", "id", require_all=False))
    edges = table.select(
        pl.selectors.by_name("time", require_all=False), source=source, target="links"
    )
    return edges.drop_nulls("target").explode("target")
