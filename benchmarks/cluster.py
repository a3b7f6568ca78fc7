"""A standalone Spark cluster on loopback, and what a job costs on any session."""

import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import psutil
import pyspark
from pyspark.sql import SparkSession

LOOPBACK = "127.0.0.1"


class Cluster(NamedTuple):
    master: str
    workers: list[psutil.Process]


def kill(process: psutil.Process) -> None:
    """End a process of ours and all that it started, as the loss of a machine would."""
    with suppress(psutil.NoSuchProcess):
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()


def _start(role: str, options: list[str], log: Path) -> psutil.Process:
    home = Path(pyspark.__file__).parent
    settings = {
        "SPARK_HOME": str(home),
        "SPARK_LOCAL_IP": LOOPBACK,
        "SPARK_LOCAL_DIRS": str(log.parent),
        "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false",
        "PYSPARK_PYTHON": sys.executable,
    }
    name = f"org.apache.spark.deploy.{role.lower()}.{role}"
    command = [home / "bin/spark-class", name, "--host", LOOPBACK, "--webui-port", "0", *options]
    with log.open("w") as file:
        return psutil.Popen(
            command, env=os.environ | settings, stdout=file, stderr=subprocess.STDOUT
        )


def _await(log: Path, words: str) -> None:
    deadline = time.monotonic() + 120
    while words not in log.read_text():
        if time.monotonic() > deadline:
            raise TimeoutError(log.read_text())
        time.sleep(0.2)


@contextmanager
def standalone(workers: int = 2, memory: str = "1g", cores: int = 1) -> Iterator[Cluster]:
    """A master and its workers."""
    with socket.create_server((LOOPBACK, 0)) as free:
        port = free.getsockname()[1]
    master, started = f"spark://{LOOPBACK}:{port}", []
    with tempfile.TemporaryDirectory(prefix="retold-cluster-") as folder:
        try:
            log, *logs = (Path(folder, f"{number}.log") for number in range(workers + 1))
            started.append(_start("Master", ["--port", str(port)], log))
            _await(log, "I have been elected leader")
            for log in logs:
                size = ["--cores", str(cores), "--memory", memory]
                options = [*size, "--work-dir", str(log.with_suffix("")), master]
                started.append(_start("Worker", options, log))
            for log in logs:
                _await(log, "Successfully registered with master")
            yield Cluster(master, started[1:])
        finally:
            for process in started:
                kill(process)
            psutil.wait_procs(started)


def _sample(seen: dict[psutil.Process, float]) -> float:
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            seen[process] = sum(process.cpu_times()[:4])
    return time.process_time() + sum(list(seen.values()))


@cache
def _watched() -> dict[psutil.Process, float]:
    """Spark retires idle workers, and no parent inherits their time. So it is noted as they run."""

    def watch() -> None:
        while True:
            time.sleep(5)
            _sample(seen)

    seen: dict[psutil.Process, float] = {}
    threading.Thread(target=watch, daemon=True).start()
    return seen


def cpu_seconds() -> float:
    """So far, of this process and all under it."""
    return _sample(_watched())


class Cost(NamedTuple):
    """So far: CPU seconds, and what Spark counted."""

    cpu: float
    shuffled: int
    failed_tasks: int

    @staticmethod
    def now(spark: SparkSession) -> Cost:
        context = spark.sparkContext._jsc.sc()
        context.listenerBus().waitUntilEmpty()
        listed = context.statusStore().executorList(False)
        executors = [listed.apply(at) for at in range(listed.size())]
        jobs = context.statusStore().jobsList(None)
        return Cost(
            cpu_seconds(),
            sum(executor.totalShuffleWrite() for executor in executors),
            sum(jobs.apply(at).numFailedTasks() for at in range(jobs.size())),
        )

    def since(self, before: Cost) -> Cost:
        return Cost(*(now - then for now, then in zip(self, before, strict=True)))
