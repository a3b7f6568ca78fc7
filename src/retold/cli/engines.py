"""Run a job that gives one table, on the engine that was asked for."""

from collections.abc import Sequence
from typing import Any

import retold
from retold.api.engines import on_spark, run_on_spark
from retold.cli.output import emit
from retold.tables.write import check_output


def emit_table(
    job: str, options: dict[str, Any], output: str | None, inputs: Sequence[object]
) -> None:
    if on_spark(options["engine"], options["master"]):
        from retold.cli.spark_output import check_spark_output, emit_frame

        check_spark_output(options["master"], [output], inputs)
        emit_frame(run_on_spark(job, options), output)
    else:
        check_output(output, inputs)
        emit(getattr(retold, job)(**options), output)
