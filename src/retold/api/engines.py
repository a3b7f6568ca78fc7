"""Which engine runs a job."""

import sys

from retold.runtime.errors import InputError, require_choice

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


def refuse_on_spark(**options: object) -> None:
    for name, value in options.items():
        if value not in (None, False):
            raise InputError(f"Spark cannot honour {name}. Leave it out, or use the local engine.")
