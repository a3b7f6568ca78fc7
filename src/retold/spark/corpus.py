"""Documents on Spark, with the same roles, ids, times and --where as the local reader's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import polars as pl
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql
from pyspark.sql.types import StructType

from retold.runtime.errors import InputError
from retold.runtime.progress import reporter
from retold.spark.frames import Schema, spark_schema, to_polars
from retold.spark.table import Input, Table, read_pieces, repeat_messages
from retold.spark.tasks import Notes
from retold.spark.times import Clock, count_from, read_clock
from retold.tables.columns import flatten
from retold.tables.documents import (
    Columns,
    Documents,
    Roles,
    check_ids,
    choose_documents,
    find_roles,
    layout_for,
    note_guesses,
    require_texts,
)
from retold.tables.header import VERBATIM
from retold.tables.texts import text_cells
from retold.tables.times import Grain
from retold.tables.values import count_rows
from retold.tables.where import NoMatch

# The position of a row in the input. The name is one that no input is likely to have.
ROW = "_row"
_NO_CLOCK = Clock(None, Grain(False, "second"))
_EXAMPLES = 5


class Reading(NamedTuple):
    """All that a task needs to turn a piece into documents."""

    roles: Roles
    columns: Columns
    from_file: bool
    clock: Clock = _NO_CLOCK
    id_type: type[pl.DataType] | None = None

    def documents(self, piece: pl.DataFrame, first_row: int) -> Documents | None:
        try:
            found = choose_documents(
                piece.drop(VERBATIM, strict=False),
                self.roles,
                self.columns,
                from_file=self.from_file,
                repeated_ids=True,
                first_row=first_row,
                parse=self.clock.parse,
            )
        except NoMatch:
            return None
        except InputError as error:
            raise InputError(count_from(first_row, str(error))) from None
        if VERBATIM in piece:
            found = replace(found, verbatim=piece.select(VERBATIM).filter(found.chosen))
        return replace(found, ids=found.ids.cast(self.id_type or found.ids.dtype))


@dataclass(frozen=True)
class Corpus:
    """`count` is of the documents, and `size` of the bytes of their texts."""

    source: Table
    reading: Reading
    count: int
    size: int
    # A few of the first rows, from which to learn the columns of a result.
    _top: pl.DataFrame

    @property
    def spark(self) -> SparkSession:
        return self.source.pieces.sparkSession

    @property
    def ids_given(self) -> bool:
        return bool(self.reading.roles["id"])

    @property
    def id_type(self) -> str:
        return "long" if self.reading.id_type == pl.Int64 else "string"

    @property
    def untimed(self) -> Corpus:
        """The same corpus, for a job that needs no times and so must not refuse unclear ones."""
        if self.reading.columns.where is not None:
            return self
        roles = self.reading.roles | {"time": None}
        return replace(self, reading=self.reading._replace(roles=roles))

    @cached_property
    def timed(self) -> Corpus:
        """The same corpus, with its times read. It costs a pass, so use it only for the times."""
        name = self.reading.roles["time"]
        if name is None or self.reading.clock is not _NO_CLOCK:
            return self
        clock = read_clock(self.source, name, self.reading.columns.date_order)
        return replace(self, reading=self.reading._replace(clock=clock))

    def map(
        self, work: Callable[[Documents, pl.Series], pl.DataFrame], schema: Schema
    ) -> DataFrame:
        """Call work(documents, their positions in the input) on every piece that has any."""
        reading, nothing = self.reading, pl.DataFrame()

        def each(piece: pl.DataFrame, first_row: int) -> pl.DataFrame:
            if not (found := reading.documents(piece, first_row)):
                return nothing
            return work(found, (found.chosen.arg_true().cast(pl.Int64) + first_row).alias(ROW))

        return self.source.map(each, schema)

    @property
    def texts(self) -> DataFrame:
        """_row, id and text."""
        return self.map(
            lambda documents, rows: pl.DataFrame([rows, documents.ids, documents.texts]),
            f"{ROW} long, id {self.id_type}, text string",
        )

    @property
    def ids(self) -> DataFrame:
        return self.map(
            lambda documents, rows: pl.DataFrame([rows, documents.ids]),
            f"{ROW} long, id {self.id_type}",
        )

    @property
    def example(self) -> pl.DataFrame:
        """A few rows with the columns of Documents.table."""
        everything = replace(self.reading.columns, where=None)
        top = self.timed.reading._replace(columns=everything).documents(self._top, 0)
        assert top is not None
        return top.table

    @property
    def table(self) -> DataFrame:
        """The columns of Documents.table, and _row."""
        schema = spark_schema({**self.example.schema, ROW: pl.Int64})
        return self.timed.map(lambda documents, rows: documents.table.with_columns(rows), schema)

    def original(self, *, verbatim: bool = False) -> DataFrame:
        """_row, _id, and the input's own columns or else each JSON record as it was written."""
        own = [field for field in self.source.spark_schema if (field.name == VERBATIM) == verbatim]
        schema = StructType([*spark_schema(f"{ROW} long, _id {self.id_type}"), *own])

        def columns(documents: Documents, rows: pl.Series) -> pl.DataFrame:
            cells = documents.verbatim if verbatim else documents.original
            assert cells is not None
            return cells.with_columns(rows, _id=documents.ids)

        return self.map(columns, schema)


def _survey(reading: Reading, piece: pl.DataFrame, first_row: int) -> pl.DataFrame:
    said = Notes()
    with reporter.set(said):
        found = reading.documents(piece, first_row)
    ids = pl.Series(dtype=pl.Int64) if found is None else found.ids
    about = {
        "filled": text_cells(flatten(piece), reading.roles["text"]).count(),
        "count": len(ids),
        "size": int(found.texts.str.len_bytes().cast(pl.Int64).sum()) if found else 0,
        "named": ids.dtype == pl.String and not ids.is_empty(),
    }
    return pl.DataFrame([about]).hstack(said.as_row())


def _require_unique_ids(corpus: Corpus) -> None:
    repeated = corpus.ids.groupBy("id").agg(sql.count("*").alias("rows"), sql.min(ROW).alias(ROW))
    some = to_polars(repeated.where("rows > 1").orderBy(ROW).limit(_EXAMPLES))["id"]
    check_ids(pl.concat([some, some]).alias(str(corpus.reading.roles["id"])))


def corpus_of(table: Table, columns: Columns, *, repeated_ids: bool = False) -> Corpus:
    if not table.height:
        raise NoMatch("The input has no rows. Give at least one text.")
    top = table.first_piece().drop(VERBATIM, strict=False)
    roles = find_roles(flatten(top), columns)
    note_guesses(flatten(top), roles, columns, table.from_file)
    corpus = Corpus(table, Reading(roles, columns, table.from_file), 0, 0, top.head(100))
    if columns.where is not None:
        corpus = corpus.timed
    reading = corpus.reading
    if table.index.height == 1:
        found = _survey(reading, top, 0)
    else:
        found = table.survey(lambda piece, first_row: _survey(reading, piece, first_row))
    repeat_messages(found)
    require_texts(roles["text"], int(found["filled"].sum()))
    if not (count := int(found["count"].sum())):
        raise NoMatch(f"None of the {count_rows(table.height)} meets --where. Loosen it.")
    reading = reading._replace(id_type=pl.String if found["named"].any() else pl.Int64)
    corpus = replace(corpus, reading=reading, count=count, size=int(found["size"].sum()))
    if roles["id"] and not repeated_ids:
        if table.index.height > 1:
            _require_unique_ids(corpus)
        elif documents := reading.documents(top, 0):
            check_ids(documents.ids.alias(roles["id"]))
    return corpus


def read_corpus(
    spark: SparkSession, inputs: Sequence[Input], columns: Columns, *, repeated_ids: bool = False
) -> Corpus:
    """Several inputs count as one table. Every fault but those of the times shows here."""
    table = read_pieces(spark, inputs, layout_for(columns))
    return corpus_of(table, columns, repeated_ids=repeated_ids)
