"""Find or start a Spark session, and turn its failures into one clear line."""

import atexit
import logging
import os
import re
import shutil
import sys
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from py4j.protocol import Py4JJavaError
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

from retold.runtime.errors import InputError
from retold.runtime.memory import memory_limit
from retold.runtime.threads import thread_count
from retold.spark.paths import Place

_LOOPBACK = re.compile(r"local\b|spark://(localhost|127\.[\d.]+):\d+$")
_OURS = re.compile(r"^retold\.[\w.]+\.(?:InputError|NoMatch): (.*)", re.MULTILINE)
_WORKERS_LACK = re.compile(
    r"No module named '(retold|numba|polars|pyarrow)|PYTHON_VERSION_MISMATCH|Cannot run program"
)
_LOG_SETTINGS = Path(__file__).with_name("log4j2.properties")
_TUNING = {
    "spark.cleaner.referenceTracking.cleanCheckpoints": "true",
    # Our rows are long. Java would hold the last hundred that it read, and batch up 64 MB.
    "spark.serializer.objectStreamReset": "8",
    "spark.sql.execution.arrow.maxBytesPerBatch": "4m",
    # Over TCP, a task can hang for good once both directions of its socket are full.
    "spark.python.unix.domain.socket.enabled": "true",
    "spark.python.unix.domain.socket.dir": "/tmp",  # A socket's path has at most 107 bytes.
    "spark.sql.session.timeZone": "UTC",
    "spark.python.sql.dataFrameDebugging.enabled": "false",
}

# On one machine Java only copies bytes, so its optimising compiler and compression cost more than
# they save.
_LOCAL_JAVA = "-XX:TieredStopAtLevel=1 -XX:+UseParallelGC"
_LOCAL_TUNING = {"spark.shuffle.compress": "false", "spark.shuffle.checksum.enabled": "false"}


def _local_heap(threads: int) -> str:
    """A larger heap makes larger shards, which have less to lend each other."""
    ample = min(2 * threads, int(memory_limit() / 5e9))
    return os.environ.get("SPARK_DRIVER_MEMORY", f"{max(ample, 1 + threads // 2)}g")


def _settings(master: str) -> dict[str, str]:
    settings = {
        "spark.app.name": "retold",
        "spark.master": master,
        "spark.executorEnv.RETOLD_OWN_WORKER": "1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.defaultJavaOptions": f"-Dlog4j2.configurationFile={_LOG_SETTINGS.as_uri()}",
        **_TUNING,
    }
    if _LOOPBACK.match(master):
        settings |= dict.fromkeys(["spark.driver.host", "spark.driver.bindAddress"], "127.0.0.1")
    if local := re.fullmatch(r"local\[(\d+).*", master):  # The driver is the executor too.
        settings |= _LOCAL_TUNING
        settings["spark.driver.defaultJavaOptions"] += f" {_LOCAL_JAVA}"
        settings["spark.driver.memory"] = _local_heap(int(local[1]))
        settings["spark.sql.shuffle.partitions"] = str(4 * int(local[1]))
    return settings


def _require_java() -> None:
    home = os.environ.get("JAVA_HOME")
    if shutil.which("java", path=Path(home, "bin") if home else None) is None:
        where = f"in JAVA_HOME ({home})" if home else "on the PATH"
        raise InputError(
            f"Spark needs Java 17 or later, and there is none {where}. Install it, such as with "
            "`apt install default-jre-headless`, or set JAVA_HOME."
        )


def _submitted_settings() -> dict[str, str]:
    SparkContext._ensure_initialized()
    return _TUNING | dict(SparkConf().getAll())


def _own_settings(master: str) -> dict[str, str]:
    _require_java()
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    os.environ.setdefault("PYSPARK_DRIVER_PYTHON", sys.executable)
    if _LOOPBACK.match(master):
        os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    return _settings(master)


def _start(master: str | None) -> SparkSession:
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
    logging.getLogger("py4j").setLevel(logging.CRITICAL)
    if "PYSPARK_GATEWAY_PORT" in os.environ:  # spark-submit has started Java.
        settings, advice = _submitted_settings(), "Check the options of spark-submit."
    else:
        settings = _own_settings(master or f"local[{thread_count()}]")
        advice = "It needs Java 17 or later, and a master such as local[4] or spark://HOST:7077."
    try:
        spark = SparkSession.builder.config(map={**settings}).getOrCreate()
    except (PySparkException, Py4JJavaError) as error:
        where = settings.get("spark.master")
        raise InputError(
            f"Spark did not start on {where!r} ({cause_of(error)}). {advice}"
        ) from None
    if steps := spark.sparkContext.getCheckpointDir():  # Spark made it, for this session alone.
        Place(spark, steps).remove_at_exit()
    return spark


def get_session(master: str | None = None, data: object = None) -> SparkSession:
    """The session of the data, or the one that is running, or else a new one that stays open."""
    spark = data.sparkSession if isinstance(data, DataFrame) else None
    spark = spark or SparkSession.getActiveSession() or SparkSession._instantiatedSession
    spark = spark or _start(master)
    if not hasattr(spark, "_jsparkSession"):
        raise InputError("retold needs a classic Spark session, not Spark Connect.")
    if master not in (None, running := spark.sparkContext.master):
        raise InputError(f"Spark is already running on {running!r}. Leave out --master.")
    return spark


def is_local(spark: SparkSession) -> bool:
    return re.fullmatch(r"local(\[.*\])?", str(spark.sparkContext.master)) is not None


@contextmanager
def configured(spark: SparkSession, settings: Mapping[str, int]) -> Iterator[None]:
    """The session may be the caller's, so its settings come back afterwards."""
    before = {name: str(spark.conf.get(name)) for name in settings}
    try:
        for name, size in settings.items():
            spark.conf.set(name, str(size))
        yield
    finally:
        for name, value in before.items():
            spark.conf.set(name, value)


def require_checkpoints(spark: SparkSession) -> None:
    """Steps are saved where they outlive an executor, which has to be a place that all reach."""
    context = spark.sparkContext
    if context.getCheckpointDir() is not None:
        return
    if not _LOOPBACK.match(str(context.master)):
        raise InputError(
            "On a cluster, retold saves its steps in a folder that every executor can reach. "
            "Name one in the Spark setting spark.checkpoint.dir, such as hdfs:///tmp/retold."
        )
    folder = tempfile.mkdtemp(prefix="retold-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    context.setCheckpointDir(Path(folder).as_uri())


def cause_of(error: Exception) -> str:
    """The deepest cause, without its stack."""
    text = str(error)
    causes = re.findall(r"^(?:Caused by)?: (.*)", text, re.MULTILINE)
    return re.sub(r"^([\w$]+\.)+\w+: ", "", causes[-1] if causes else text).partition("\n")[0][:300]


@contextmanager
def plain_errors() -> Iterator[None]:
    """An InputError that a worker raised comes out as itself, not inside a Java stack."""
    try:
        yield
    except (PySparkException, Py4JJavaError) as error:
        text = str(error)
        if ours := _OURS.search(text):
            raise InputError(ours[1].strip()) from None
        if _WORKERS_LACK.search(text):
            raise InputError(
                "Spark's workers need retold, on the same Python version as here. Set "
                "PYSPARK_PYTHON to such a Python, or send a packed environment with --archives."
            ) from None
        if "OutOfMemoryError" in text:
            raise InputError(
                "Spark ran out of memory. Raise spark.executor.memory, or SPARK_DRIVER_MEMORY "
                "for a local master."
            ) from None
        if re.search("All masters are unresponsive|stopped SparkContext", text):
            raise InputError(
                "Spark has stopped, or its master does not answer. Check it."
            ) from None
        raise
