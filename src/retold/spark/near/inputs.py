"""The input of a job, and the table of --against."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import polars as pl
from pyspark.sql import DataFrame

from retold.runtime.progress import reporter, stage
from retold.spark.corpus import Corpus, corpus_of
from retold.spark.frames import spark_schema
from retold.spark.others import read_other
from retold.spark.output import check_targets
from retold.spark.paths import Location
from retold.spark.session import get_session, plain_errors
from retold.spark.shards.parcels import PARCELS, Send, pack_parcels
from retold.spark.shards.steps import Mail
from retold.spark.table import Table, read_pieces, repeat_messages
from retold.spark.tasks import Frames, Notes, settle
from retold.tables.documents import Columns, Documents, documents_of, layout_for

type LocalJob = Callable[[Documents], pl.DataFrame]


def _run_locally(job: LocalJob, columns: Columns, from_file: bool, table: pl.DataFrame) -> Frames:
    with reporter.set(said := Notes()):
        result = job(documents_of(table, columns, from_file=from_file))
    sends = Send("result", result), Send("columns", result.clear()), Send("said", said.as_row())
    return pack_parcels(sends, 0, 0)


@dataclass(frozen=True)
class Inputs:
    table: Table
    columns: Columns
    against: Any
    against_columns: Columns

    def corpora(self, *, repeated_ids: bool = False) -> list[Corpus]:
        """--against, if there is one, and then the input."""
        corpus = corpus_of(self.table, self.columns)
        other = read_other(self.against, self.against_columns, corpus, repeated_ids=repeated_ids)
        return [corpus] if other is None else [other, corpus]

    def in_one_task(self, label: str, job: LocalJob) -> DataFrame:
        """Have an executor run the local engine's job on the whole input."""
        work = partial(_run_locally, job, self.columns, self.table.from_file)
        with stage(label):
            done = Mail(settle(self.table.map_whole(work, PARCELS)))
        about = done.collect("columns", "said")
        repeat_messages(about.take("said"))
        return done.rows("result", spark_schema(about.take("columns").schema))


@contextmanager
def reading(
    master: str | None,
    inputs: Sequence[tuple[Any, Columns]],
    outputs: Sequence[Location | None] = (),
    *,
    verbatim: bool = False,
) -> Iterator[Inputs]:
    """Check the outputs, and read the first of the inputs. The second is --against."""
    (data, columns), (against, own) = inputs
    spark = get_session(master, data)
    with plain_errors():
        check_targets(spark, outputs, [data, against])
        table = read_pieces(spark, [data], replace(layout_for(columns), verbatim=verbatim))
        yield Inputs(table, columns, against, own)
