"""Time contenders one after another, each in a process of its own."""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any


@dataclass
class Trial:
    """What a contender hands over once it has loaded its input and warmed up."""

    run: Callable[[], Any]
    quality: Callable[[Any], str] = lambda result: ""
    # A slow peer runs on a random share of the rows, against all rows, and is scaled up.
    share: float = 1.0


@dataclass
class Contender:
    """Ratios compare a contender with the first of its group."""

    group: str
    name: str
    prepare: Callable[[int], Trial]


@dataclass
class Timing:
    seconds: float
    peak_mb: float
    quality: str
    share: float


def contenders(job: str, path: Path) -> list[Contender]:
    return import_module(f"benchmarks.jobs.{job}").contenders(path)


def _measure(job: str, path: Path, position: int, threads: int) -> Timing:
    trial = contenders(job, path)[position].prepare(threads)
    times = []
    while len(times) < 3 and sum(times) < 5:  # The best of three, if they are short.
        result = None
        start = time.perf_counter()
        result = trial.run()
        times.append(time.perf_counter() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak_mb = peak / (2**20 if sys.platform == "darwin" else 2**10)
    return Timing(min(times) / trial.share, peak_mb, trial.quality(result), trial.share)


def measure(job: str, path: Path, position: int, threads: int) -> Timing:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_measure, job, path, position, threads).result()
