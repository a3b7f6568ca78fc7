"""The explorer, over HTTP: time to its first page, time for each view, and 20 clients at once.

FILE is a study, or a JSON Lines file of short documents. A file is grown to a million documents
and traced once, into the folder for temporary files. The search index is built beforehand.
"""

import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import httpx2
import numpy as np
import polars as pl

import retold
from benchmarks.harness import Contender, Trial
from benchmarks.jobs.trace import _grow
from retold.web.address import url

DOCUMENTS = 1_000_000
ROUNDS = 60
CLIENTS = 20


def _million(path: Path) -> Path:
    study = Path(tempfile.gettempdir()) / f"retold-benchmark-million-{path.name}"
    if not study.exists():
        extras = pl.read_ndjson(path).drop("time", "source", "text").rename({"id": "original"})
        with tempfile.TemporaryDirectory() as scratch:
            _grow(path, -(-DOCUMENTS // len(extras)), grown := Path(scratch) / "grown.jsonl")
            original = pl.col("id").str.replace(r"/\d+$", "")
            documents = pl.read_ndjson(grown).with_columns(original=original)
        retold.trace(
            documents.join(extras, "original", maintain_order="left").drop("original"), study
        )
    return study


def _open(path: Path) -> retold.Study:
    study = retold.Study.open(path if path.is_dir() else _million(path))
    for memes in (False, True):
        retold.search(study, "", memes=memes)
    return study


@contextmanager
def _explorer(study: retold.Study) -> Iterator[str]:
    command = [sys.executable, "-m", "retold", "explore", study.path, "--no-browser", "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield server.stdout.readline().decode().strip()
        finally:
            server.terminate()


def _visits(study: retold.Study) -> list[tuple[str, str]]:
    """Readers go where the text is, so common words, wide memes and large sources come up most."""
    draw = random.Random(0)

    def any_of(table: pl.DataFrame) -> dict:
        return table.row(draw.randrange(len(table)), named=True)

    visits = []
    for _ in range(ROUNDS):
        document, edge = any_of(study.documents), any_of(study.flow)
        pair = any_of(study.source_pairs.head(1000))
        meme = draw.choice([any_of(study.mentions), any_of(study.memes.head(100))])["meme"]
        words = [word for word in document["text"].lower().split() if word.isalpha()] or ["a"]
        word, at = draw.choice(words), draw.randrange(len(words))
        phrase, within = " ".join(words[at : at + 2]), draw.choice(["1m", "10m", "1h", "1d"])
        visits += {
            "overview": url("overview"),
            "search": url("search", q=draw.choice([word, phrase, f'"{phrase}"'])),
            "search, narrowed": url("search", q=word, **{"by.source": document["source"]}),
            "search, wildcard or fuzzy": url(
                "search", q=draw.choice([f"{word[:4]}*", f"{word}~1"])
            ),
            "search, everything": url("search", page=draw.randint(1, 5)),
            "search, memes": url("search", q=word, kind="memes"),
            "memes": url("memes", page=draw.randint(1, 100)),
            "meme": url("meme", id=meme),
            "document": url("document", id=draw.choice([document["id"], edge["borrows_from"]])),
            "compare": url("compare", a=edge["document"], b=edge["borrows_from"]),
            "sources": url("sources", order=draw.choice(["influence", "originated_rate"])),
            "source": url("source", name=document["source"]),
            "together": url("together", within=within),
            "evidence": url("evidence", source=[pair["source_a"], pair["source_b"]], within=within),
            "changes": url("watch"),
            "paste": url("paste", text=document["text"]),
        }.items()
    return visits


def _walk(address: str, visits: list[tuple[str, str]]) -> list[tuple[str, float, bool]]:
    with httpx2.Client(base_url=address, timeout=60, trust_env=False) as client:
        answers = ((view, client.get(path)) for view, path in visits)
        return [(view, got.elapsed.total_seconds(), got.is_success) for view, got in answers]


def _describe(results: list[tuple[str, float, bool]], by_view: bool) -> str:
    seconds = defaultdict(list)
    for view, taken, _ in results:
        seconds[view if by_view else "all"].append(taken)
    tails = (f"{view} {1000 * np.quantile(times, 0.95):.0f}" for view, times in seconds.items())
    errors = sum(not success for *_, success in results)
    return f"{len(results):,} requests, {errors} errors; 95th percentile in ms: {'; '.join(tails)}"


def _first_page(path: Path, threads: int) -> Trial:
    study = _open(path)
    client = httpx2.Client(timeout=60, trust_env=False)

    def run() -> int:
        with _explorer(study) as address:
            return client.get(address + "overview").raise_for_status().status_code

    return Trial(run, lambda status: f"{len(study.influence):,} documents")


def _pages(path: Path, clients: int, threads: int) -> Trial:
    study = _open(path)
    visits = _visits(study)

    def run() -> list[tuple[str, float, bool]]:
        with _explorer(study) as address, ThreadPoolExecutor(clients) as pool:
            if clients == 1:
                time.sleep(5)  # As long as a reader spends on the first page.
            walks = pool.map(partial(_walk, address), [visits[n::clients] for n in range(clients)])
            return [result for walk in walks for result in walk]

    return Trial(run, partial(_describe, by_view=clients == 1))


def contenders(path: Path) -> list[Contender]:
    return [
        Contender("open", "retold explore, to the overview", partial(_first_page, path)),
        Contender("pages", "one client, after a pause of 5 s", partial(_pages, path, 1)),
        Contender("clients", f"{CLIENTS} clients, from the start", partial(_pages, path, CLIENTS)),
    ]
