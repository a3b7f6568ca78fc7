"""The Spark engine: beside Spark ML, beside the local engine, by size, and with a worker lost.

FILE is a JSON Lines file of documents. `--only` picks the groups:

    minhash   `dedupe` at Jaccard 0.8 of word 5-shingles, beside MinHashLSH.approxSimilarityJoin
    minutes   `neighbors` on both engines
    sizes     shuffled bytes and CPU time for each document of `dedupe` and `trace`, at three sizes
    hot       `dedupe` and `neighbors` on FILE plus one of its texts a million times, in a 1 GB heap
    killed    `dedupe` on a standalone master with two workers, one of which is killed

Times leave out the start of Spark and a small first job. Peak MB is that of the driver's Python.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
import psutil
from pyspark.ml.feature import HashingTF, MinHashLSH, NGram, RegexTokenizer
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

import retold
import retold.spark
from benchmarks.cluster import Cost, cpu_seconds, kill, standalone
from benchmarks.harness import Contender, Trial
from benchmarks.jobs import dedupe as near
from benchmarks.jobs.trace import _grow, _new_path
from retold.runtime.progress import Advance, Reporter, reporter
from retold.spark.session import get_session
from retold.spark.shards.dealing import SHARD_SIZE

WORDS = {"shingle": f"word:{near.WIDTH}", "threshold": near.THRESHOLD}
# dedupe gives up to four shards to one task, so it takes small shards to make it shuffle.
SMALL_SHARDS = "32m"
# Megabytes of text.
SIZES = {"dedupe": (150, 300, 600), "trace": (20, 40, 80)}
WARM_UP_ROWS = 400
# The fewest with which MinHashLSH misses a pair at the threshold as rarely as retold: 0.5%.
TABLES = 4


def _read(path: Path) -> pl.DataFrame:
    return pl.read_ndjson(path, infer_schema_length=None).select("id", "time", "source", "text")


def _saved(rows: pl.DataFrame) -> Path:
    rows.write_parquet(path := _new_path().with_name("rows.parquet"), row_group_size=10_000)
    return path


def _warm(job: Callable[[Path], object], path: Path, threads: int) -> SparkSession:
    """Start Spark, and have it run the job on a few rows in several shards."""
    spark, rows = get_session(f"local[{threads}]"), _read(path).head(WARM_UP_ROWS)
    spark.conf.set(SHARD_SIZE, str(rows["text"].str.len_bytes().sum() // 4))
    job(saved := _saved(rows))
    spark.conf.unset(SHARD_SIZE)
    job(saved)
    return spark


def _share_dropped(found: near.Pairs, true: near.Pairs) -> str:
    wanted = {later for later, _ in true}
    share = len(wanted & {later for later, _ in found}) / len(wanted)
    return f"finds {share:.4f} of the {len(wanted):,} near duplicates that an exact search does"


def _costed(spark: SparkSession, run: Callable[[], Any], say: Callable[[Any, Cost], str]) -> Trial:
    def costed() -> tuple[Any, Cost]:
        before = Cost.now(spark)
        return run(), Cost.now(spark).since(before)

    return Trial(costed, lambda outcome: f"{say(*outcome)}; {outcome[1].cpu:.1f} s of CPU")


def _grown(path: Path, megabytes: int | None) -> Path:
    """The file, cut or grown to so much text."""
    if megabytes is None:
        return path
    size, grown = _read(path)["text"].str.len_bytes().sum(), _new_path().with_name("grown.jsonl")
    _grow(path, 2 + megabytes * 10**6 // size, grown)
    rows = _read(grown).sort(pl.col("id").str.extract(r"(\d+)$").cast(int), maintain_order=True)
    rows.filter(pl.col("text").str.len_bytes().cum_sum() <= megabytes * 10**6).write_ndjson(grown)
    return grown


def ours(path: Path, megabytes: int | None, sharded: bool, threads: int) -> Trial:
    texts = _saved(pl.DataFrame({"text": near.read(_grown(path, megabytes))}))
    job = partial(retold.dedupe, **WORDS)
    spark = _warm(partial(job, engine="spark"), path, threads)
    if sharded:
        spark.conf.set(SHARD_SIZE, SMALL_SHARDS)

    def merges(result: Any) -> near.Pairs:
        return set(result.table.filter(pl.col("id") != pl.col("representative"))[:, :2].rows())

    return _costed(
        spark,
        partial(job, texts, engine="spark"),
        lambda result, _: _share_dropped(merges(result), merges(job(texts, exact=True))),
    )


def _similarity_join(rows: DataFrame) -> near.Pairs:
    rows = RegexTokenizer(inputCol="text", outputCol="words", pattern=r"(?U)\s+").transform(rows)
    rows = NGram(n=near.WIDTH, inputCol="words", outputCol="windows").transform(rows)
    whole = sql.array(sql.array_join("words", " "))
    rows = rows.withColumn(
        "windows", sql.when(sql.size("windows") == 0, whole).otherwise(rows.windows)
    )
    hashing = HashingTF(inputCol="windows", outputCol="set", numFeatures=2**30, binary=True)
    sets = hashing.transform(rows).select("id", "set")
    model = MinHashLSH(inputCol="set", outputCol="minima", numHashTables=TABLES, seed=1).fit(sets)
    sets = model.transform(sets).localCheckpoint()
    joined = model.approxSimilarityJoin(sets, sets, 1 - near.THRESHOLD + 1e-9)
    pairs = joined.where("datasetA.id > datasetB.id").select("datasetA.id", "datasetB.id")
    return set(map(tuple, pairs.collect()))


def spark_ml(path: Path, megabytes: int | None, threads: int) -> Trial:
    # Java's optimising compiler, which retold's own session does without, halves this tool's time.
    os.environ["_JAVA_OPTIONS"] = "-XX:TieredStopAtLevel=4"
    spark, texts = get_session(f"local[{threads}]"), near.read(_grown(path, megabytes))
    saved = _saved(pl.DataFrame({"id": range(len(texts)), "text": texts}))
    rows = spark.read.parquet(str(saved)).repartition(threads)
    _similarity_join(rows.where(f"id < {WARM_UP_ROWS}"))
    return _costed(
        spark,
        partial(_similarity_join, rows),
        lambda found, _: _share_dropped(found, near.true_pairs(*near.hashed_shingles(texts))),
    )


def minutes(path: Path, engine: str, threads: int) -> Trial:
    job = partial(retold.neighbors, engine=engine, threads=threads)
    retold.neighbors(_read(path)["text"].head(8000))
    if engine == "spark":
        _warm(job, path, threads)

    def run() -> str:
        before = cpu_seconds()
        return f"{job(path).report} {cpu_seconds() - before:.0f} s of CPU"

    return Trial(run, str)


def _trace(path: Path) -> None:
    retold.spark.trace(path, _new_path())


def sized(path: Path, name: str, megabytes: int, threads: int) -> Trial:
    job = _trace if name == "trace" else partial(retold.spark.dedupe, **WORDS)
    rows = _read(_grown(path, megabytes))
    count, saved, spark = len(rows), _saved(rows), _warm(job, path, threads)
    spark.conf.set(SHARD_SIZE, SMALL_SHARDS)
    return _costed(
        spark,
        partial(job, saved),
        lambda _, cost: (
            f"{count:,} documents; for each, {cost.shuffled / count:,.0f} bytes shuffled "
            f"and {cost.cpu / count * 1e6:,.0f} µs of CPU"
        ),
    )


def hot(path: Path, threads: int) -> Trial:
    os.environ["SPARK_DRIVER_MEMORY"] = "1g"
    texts = _read(path).select(pl.col("text").drop_nulls().head(2000).str.head(200))
    saved = _saved(pl.concat([texts, texts[[0] * 10**6]]))
    get_session(f"local[{threads}]")

    def run() -> str:
        largest = retold.dedupe(saved, engine="spark").clusters["size"][0]
        edges = retold.spark.neighbors(saved, k=3).count()
        return f"a cluster of {largest:,}, and {edges:,} neighbours"

    return Trial(run, str)


class _Saboteur(Reporter):
    """Acts in the middle of the job, when both executors hold shuffled data."""

    def __init__(self, act: Callable[[], None]) -> None:
        self._thread = threading.Thread(target=act, daemon=True)

    @contextmanager
    def stage(self, label: str, total: float | None) -> Iterator[Advance]:
        if label == "Verifying" and self._thread.ident is None:
            self._thread.start()
        yield lambda amount: None


def killed(path: Path, threads: int) -> Trial:
    expected = retold.dedupe(path, **WORDS).table

    def kill_when_busy(worker: psutil.Process) -> None:
        tracker = get_session().sparkContext.statusTracker()
        while sum(executor.numRunningTasks for executor in tracker.getExecutorInfos()) < 2:
            time.sleep(0.01)
        kill(worker)

    def run() -> str:
        with standalone() as cluster:
            reporter.set(_Saboteur(partial(kill_when_busy, cluster.workers[0])))
            spark = get_session(cluster.master)
            spark.conf.set(SHARD_SIZE, "6m")
            found = retold.dedupe(path, engine="spark", **WORDS).table
            failed = Cost.now(spark).failed_tasks
            spark.stop()
        if not failed:
            raise RuntimeError("No task was running on the worker when it was killed.")
        same = "the same rows as" if found.equals(expected) else "OTHER ROWS than"
        return f"{same} the local engine, after {failed} failed tasks"

    return Trial(run, str)


def contenders(path: Path) -> list[Contender]:
    grown = SIZES["dedupe"][0]
    return [
        Contender("minhash", "retold on Spark", partial(ours, path, None, False)),
        Contender("minhash", "MinHashLSH", partial(spark_ml, path, None)),
        Contender("minhash, grown", "retold on Spark", partial(ours, path, grown, False)),
        Contender("minhash, grown", "retold in small shards", partial(ours, path, grown, True)),
        Contender("minhash, grown", "MinHashLSH", partial(spark_ml, path, grown)),
        Contender("minutes", "neighbors, local", partial(minutes, path, "local")),
        Contender("minutes", "neighbors, Spark", partial(minutes, path, "spark")),
        *(
            Contender(f"sizes of {name}", f"{size} MB of text", partial(sized, path, name, size))
            for name, sizes in SIZES.items()
            for size in sizes
        ),
        Contender("hot", "retold on Spark", partial(hot, path)),
        Contender("killed", "with the cluster's start", partial(killed, path)),
    ]
