"""A Spark job's result: to any path, a terminal or a pipe."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from retold.cli.output import TERMINAL_ROWS, emit, print_table
from retold.runtime.progress import note
from retold.spark.frames import to_polars
from retold.spark.output import check_targets, in_batches, write_frame
from retold.spark.session import get_session, plain_errors
from retold.tables.values import count_rows

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def check_spark_output(
    master: str | None, outputs: Sequence[str | None], inputs: Sequence[object]
) -> None:
    check_targets(get_session(master), outputs, inputs)


def emit_frame(frame: DataFrame, output: str | None) -> None:
    """The frame is settled, so that counting it costs little."""
    with plain_errors():
        if output is not None:
            write_frame(frame, output)
            note(f"Wrote {count_rows(frame.count())} to {output}.")
        elif sys.stdout.isatty():
            print_table(to_polars(frame.limit(TERMINAL_ROWS)))
            if (rows := frame.count()) > TERMINAL_ROWS:
                note(f"The first {TERMINAL_ROWS} of {rows:,} rows. Save them all with -o.")
        else:
            for batch in in_batches(frame):
                emit(batch, None)
