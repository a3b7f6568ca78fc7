"""Which engine runs a job."""

import inspect
import sys
from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from retold.runtime.errors import InputError, require_choice
from retold.runtime.threads import use_threads

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

ENGINES = ("local", "spark")


def on_spark(engine: str, master: str | None, data: object = None) -> bool:
    require_choice("engine", engine, ENGINES)
    if engine == "spark":
        return True
    if master is not None:
        raise InputError("--master is for Spark. Add --engine spark, or leave it out.")
    if (sql := sys.modules.get("pyspark.sql")) and isinstance(data, sql.DataFrame):
        raise InputError("This is a Spark DataFrame. Use retold.spark, or give engine='spark'.")
    return False


def run_on_spark(job: str, arguments: Mapping[str, Any]) -> DataFrame:
    """Call a job of retold.spark with a public function's arguments. It must honour them all."""
    function = getattr(import_module("retold.spark"), job)
    known = inspect.signature(function).parameters
    for name, value in arguments.items():
        if name not in (*known, "engine", "threads") and value is not None:
            raise InputError(f"Spark cannot honour {name}. Leave it out, or use the local engine.")
    with use_threads(arguments.get("threads")):
        frame: DataFrame = function(**{name: arguments[name] for name in known})
    return frame
