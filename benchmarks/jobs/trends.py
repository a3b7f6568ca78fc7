"""`trends` on a JSON Lines file of dated short texts: speed, memory, bounds and recall."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import retold
from benchmarks.harness import Contender, Trial
from retold.tables.documents import read_documents
from retold.text.words import folded_characters

PLANTED_SHARE = 0.005


def read(path: Path) -> pl.DataFrame:
    return read_documents(path).table.select("time", "source", "text").sort("time")


def speed(path: Path, window: str, threads: int) -> Trial:
    timings = []

    def run() -> pl.DataFrame:
        start, cpu_start = time.perf_counter(), time.process_time()
        rows = retold.trends(path, window=window, threads=threads)
        timings.append((time.perf_counter() - start, time.process_time() - cpu_start))
        return rows

    def quality(rows: pl.DataFrame) -> str:
        texts, (seconds, cpu) = rows.unique("window")["texts"].sum(), min(timings[1:])
        return f"{texts / seconds:,.0f} texts a second; {cpu:.2f} s of CPU"

    run()
    return Trial(run, quality)


def write_longer(path: Path, times: int, target: Path) -> int:
    """Each round is later, and has new words, so that no table stops growing for lack of them."""
    rows = read(path)
    span = rows["time"].max() - rows["time"].min()
    with target.open("wb") as file:
        for turn in range(times):
            text = pl.col("text").str.replace_all("e", "eabcdfghij"[turn], literal=True)
            later = (pl.col("time") + turn * span).dt.strftime("%Y-%m-%dT%H:%M:%SZ")
            rows.with_columns(text, later).write_ndjson(file)
    return times * rows.height


def command(path: Path, window: str, times: int, threads: int) -> Trial:
    """The whole command, start-up included, from standard input to a pipe."""
    folder = tempfile.TemporaryDirectory()
    # A child starts with its parent's peak memory, so this process must stay small.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        texts = process.submit(write_longer, path, times, Path(folder.name, "in.jsonl")).result()

    def run() -> str:
        words = ["retold", "trends", "--window", window, "--threads", str(threads)]
        start = time.perf_counter()
        with Path(folder.name, "in.jsonl").open("rb") as file:
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            child = subprocess.Popen([sys.executable, "-m", *words], stdin=file, **quiet)
            _, status, usage = os.wait4(child.pid, 0)
        if status:
            raise RuntimeError("The command failed.")
        rate = texts / (time.perf_counter() - start)
        return f"{rate:,.0f} texts a second; the command peaks at {usage.ru_maxrss / 1024:,.0f} MB"

    return Trial(run, str)


def spaced(texts: pl.Series) -> pl.Series:
    """One space on each side of every word, in scripts that have none too."""
    apart = texts.str.replace_all(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}ー]", " $0 ")
    return (" " + apart + " ").str.replace_all(" +", " ")


def bounds(path: Path, of: str, threads: int) -> Trial:
    def quality(rows: pl.DataFrame) -> str:
        offsets, letters = folded_characters(read(path)["text"].drop_nulls())
        joined = np.insert(letters, offsets[1:], 0).tobytes().decode("utf-32-le")
        texts = spaced(pl.Series(joined.split("\0")))
        terms = spaced(rows["term"])
        within = 0
        for term, count, error in zip(terms, rows["count"], rows["error"], strict=True):
            true = texts.str.contains(term, literal=True).sum()
            within += count <= true <= count + error
        exact: Any = retold.trends(path, window="all", of=of, exact=True)["term"]
        if of == "terms":
            counts = Counter(word for text in texts for word in set(text.split()))
            exact = [word for word, _ in counts.most_common(rows.height)]
        return (
            f"{within} of {rows.height} within bounds, the widest {rows['error'].max()}; "
            f"{len(set(exact) & set(rows['term']))} in the exact top {rows.height}"
        )

    return Trial(lambda: retold.trends(path, window="all", of=of, threads=threads), quality)


def planted(path: Path, window: str | int, threads: int) -> Trial:
    """Each window gets a phrase of its own, at the end of a random 0.5% of its texts."""
    rows = read(path)
    place = pl.int_range(pl.len())
    start = place // window if isinstance(window, int) else pl.col("time").dt.truncate(window)
    rows = rows.with_columns(
        number=start.rank("dense"), draw=np.random.default_rng(0).random(rows.height)
    )
    chosen = (pl.col("draw").rank() <= (pl.len() * PLANTED_SHARE).ceil()).over("number")
    phrase = pl.format("{} purple{} walrus{} parade{}", "text", "number", "number", "number")
    rows = rows.with_columns(text=pl.when(chosen).then(phrase).otherwise("text"))

    def quality(found: pl.DataFrame) -> str:
        rank = pl.col("term").str.contains(r"walrus\d").arg_true().first() + 1
        ranks = found.group_by("window", maintain_order=True).agg(rank)["term"][1:].fill_null(101)
        return (
            f"in the top 5 of {(ranks <= 5).sum()} of {len(ranks)} windows after the first; "
            f"median rank {ranks.median():g}, worst {ranks.max()}"
        )

    return Trial(lambda: retold.trends(rows, window=window, top=100, threads=threads), quality)


def contenders(path: Path) -> list[Contender]:
    return [
        *(
            Contender("speed", f"--window {w}", partial(speed, path, w))
            for w in ("1h", "1d", "all")
        ),
        *(
            Contender(
                f"memory, --window {w}", f"{times}x the input", partial(command, path, w, times)
            )
            for w in ("1h", "all")
            for times in (1, 10)
        ),
        *(
            Contender("bounds", f"--of {of}", partial(bounds, path, of))
            for of in ("phrases", "terms")
        ),
        *(
            Contender("planted", f"--window {w}", partial(planted, path, w))
            for w in ("1d", "1w", 10_000)
        ),
    ]
