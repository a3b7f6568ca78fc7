"""`trace` on Spark: beyond the executors' memory, beside the local engine, and with a hot text.

FILE is a JSON Lines file of documents, which grows as in the job `trace`. `--only` picks a group:

    memory    FILE grown to three times the memory of the one executor of a standalone cluster
    gigabyte  FILE grown to 1 GB of text, on both engines
    hot       some of FILE and one of its texts a million times, in a 1 GB heap

Times leave out the start of Spark. Peak MB is that of the driver's Python.
"""

import multiprocessing
import os
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import polars as pl
import psutil
from pyspark.sql import SparkSession

import retold
from benchmarks.cluster import Cost, standalone
from benchmarks.harness import Contender, Trial
from benchmarks.jobs.trace import _found, _grow, _grown, _new_path, _read, _warm_up
from retold.spark.session import get_session
from retold.spark.shards.dealing import SHARD_SIZE

EXECUTOR_MB = 460  # Spark takes no less than 450.


@contextmanager
def _watching_workers() -> Iterator[list[int]]:
    """Note the memory of Spark's Python processes, which lies outside its heap, in MB."""
    seen, done = [0], threading.Event()

    def watch() -> None:
        while not done.wait(0.5):
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    if "pyspark.daemon" in process.cmdline():
                        seen.append(process.memory_info().rss >> 20)

    threading.Thread(target=watch).start()
    try:
        yield seen
    finally:
        done.set()


def _on_spark(spark: SparkSession, data: Path) -> Trial:
    def run() -> tuple[retold.Study, Cost, int]:
        before = Cost.now(spark)
        with _watching_workers() as seen:
            study = retold.trace(data, _new_path(), engine="spark")
        return study, Cost.now(spark).since(before), max(seen)

    def quality(result: tuple[retold.Study, Cost, int]) -> str:
        study, cost, peak = result
        return (
            f"{_found(study)}, the largest in {study.memes['documents'].max():,}; "
            f"{data.stat().st_size / 1e6:,.0f} MB read, {cost.shuffled / 1e6:,.0f} MB shuffled, "
            f"{cost.cpu:,.0f} s of CPU, {cost.failed_tasks} failed tasks, "
            f"at most {peak:,} MB in a task's Python"
        )

    _warm_up()
    return Trial(run, quality)


def _grown_to(path: Path, size: int) -> Path:
    texts = _read(path)["text"].str.replace_all(r"https?://\S+", "")
    times, grown = -(-size // texts.str.len_bytes().sum()), _new_path().with_name("grown.jsonl")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        process.submit(_grow, path, times, grown).result()
    return grown


def memory(path: Path, threads: int) -> Trial:
    grown = _grown_to(path, 3 * EXECUTOR_MB * 2**20)
    os.environ["SPARK_EXECUTOR_MEMORY"] = f"{EXECUTOR_MB}m"

    def run() -> str:
        with (
            standalone(1, f"{EXECUTOR_MB}m", threads) as cluster,
            get_session(cluster.master) as spark,
        ):
            spark.conf.set(SHARD_SIZE, "16m")
            trial = _on_spark(spark, grown)
            return f"{EXECUTOR_MB} MB of executors; {trial.quality(trial.run())}"

    return Trial(run, str)


def gigabyte(path: Path, threads: int) -> Trial:
    return _on_spark(get_session(f"local[{threads}]"), _grown_to(path, 10**9))


def hot(path: Path, threads: int) -> Trial:
    os.environ["SPARK_DRIVER_MEMORY"] = "1g"
    rows = _read(path).select("time", "source", pl.col("text").str.head(200)).drop_nulls()[:2000]
    copies = rows.sample(10**6, with_replacement=True, seed=0)
    table = pl.concat([rows, copies.with_columns(text=pl.lit(rows["text"][0]))])
    table.with_row_index("id").write_ndjson(saved := _new_path().with_name("hot.jsonl"))
    return _on_spark(get_session(f"local[{threads}]"), saved)


def contenders(path: Path) -> list[Contender]:
    return [
        Contender("memory", "with the cluster's start", partial(memory, path)),
        Contender("gigabyte", "retold trace, local", partial(_grown, path, None)),
        Contender("gigabyte", "retold trace, Spark", partial(gigabyte, path)),
        Contender("hot", "retold trace, Spark", partial(hot, path)),
    ]
