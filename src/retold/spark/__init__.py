"""The same jobs on Spark: a DataFrame in, a DataFrame out, on the caller's session."""

import os

from retold.runtime.errors import InputError

try:
    from pyspark import TaskContext
except ImportError:
    raise InputError(
        "The Spark engine needs PySpark. Install it: pip install 'retold[spark]'."
    ) from None

if TaskContext.get() is not None:  # In a worker, before Polars is imported: a task has one core.
    os.environ["POLARS_MAX_THREADS"] = "1"
