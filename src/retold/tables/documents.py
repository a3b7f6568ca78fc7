"""Documents: a table's rows under the names that every step knows."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from retold.tables.columns import find_column, require_column
from retold.tables.read import Source, read_table
from retold.tables.times import parse_times


@dataclass(frozen=True)
class Columns:
    text: str | None = None
    id: str | None = None
    time: str | None = None
    source: str | None = None
    where: str | None = None


@dataclass(frozen=True)
class Documents:
    original: pl.DataFrame
    ids: pl.Series
    texts: pl.Series
    ids_given: bool
    _names: dict[str, str | None]

    def __len__(self) -> int:
        return self.original.height

    @cached_property
    def table(self) -> pl.DataFrame:
        def column(role):
            name = self._names[role]
            if name:
                return self.original[name].alias(role)
            return pl.repeat(None, len(self), dtype=pl.String, eager=True).alias(role)

        known = pl.DataFrame(
            [
                self.ids,
                self.texts,
                *parse_times(
                    column("time") if self._names["time"] else column("time").cast(pl.Datetime)
                ),
                column("source"),
                column("title"),
            ]
        )
        rest = self.original.drop(*filter(None, self._names.values()), *known.columns, strict=False)
        return known.with_columns(rest.get_columns())


def read_documents(
    data: Source, columns: Columns = Columns(), *, repeated_ids: bool = False
) -> Documents:
    frame = read_table(data)
    names = {"text": require_column(frame, ["text"], columns.text, "--text")}
    for role in ("id", "time", "source", "title"):
        names[role] = find_column(frame, [role], getattr(columns, role, None), f"--{role}")
    ids = frame[names["id"]] if names["id"] else pl.int_range(frame.height, eager=True)
    if columns.where:
        keep = frame.select(pl.sql_expr(columns.where)).to_series()
        frame, ids = frame.filter(keep), ids.filter(keep)
    texts = frame[names["text"]].alias("text").replace("", None)
    return Documents(frame, ids.alias("id"), texts, bool(names["id"]), names)
