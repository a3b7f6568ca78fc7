"""A Spark job's result: to any path, a terminal or a pipe."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from retold.cli.output import TERMINAL_ROWS, emit, note_written, print_top
from retold.spark.frames import to_polars
from retold.spark.output import check_targets, in_batches, write_frame
from retold.spark.session import get_session, plain_errors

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
            note_written(frame.count(), output)
        elif sys.stdout.isatty():
            print_top(to_polars(frame.limit(TERMINAL_ROWS)), frame.count())
        else:
            for batch in in_batches(frame):
                emit(batch, None)
