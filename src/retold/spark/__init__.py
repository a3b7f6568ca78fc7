"""The same jobs on Spark: a DataFrame in, a DataFrame out, on the caller's session."""

import os
import signal
from importlib import import_module

from retold.runtime.errors import InputError

try:
    from pyspark import TaskContext
except ImportError:
    raise InputError(
        "The Spark engine needs PySpark. Install it: pip install 'retold[spark]'."
    ) from None

if TaskContext.get() is not None:  # In a worker, before Polars is imported: a task has one core.
    os.environ["POLARS_MAX_THREADS"] = "1"
    if "RETOLD_OWN_WORKER" in os.environ:  # Or it may print a traceback as Spark shuts down.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)

__all__ = ["compare", "dedupe", "neighbors", "passages", "rank", "trace", "trends"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'retold.spark' has no attribute {name!r}")
    home = "api.spark_frames" if name in ("dedupe", "neighbors") else f"spark.jobs.{name}"
    return getattr(import_module(f"retold.{home}"), name)
