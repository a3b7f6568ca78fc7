"""The default search on a file, and on as many strings that are all alike or nearly so."""

from functools import partial
from pathlib import Path

import polars as pl

from benchmarks.harness import Contender, Trial
from benchmarks.strings import distinct_texts


def ours(path: Path, kind: str, threads: int) -> Trial:
    import retold

    texts = distinct_texts(path)
    retold.neighbors(texts[:8000], threads=threads)
    if kind == "copies":
        texts = pl.repeat(texts[0], len(texts), eager=True)
    elif kind == "numbered":
        texts = texts[0] + " " + pl.int_range(len(texts), eager=True).cast(pl.String)
    return Trial(lambda: retold.neighbors(texts, threads=threads), lambda found: str(found.report))


def contenders(path: Path) -> list[Contender]:
    return [
        Contender(kind, "retold", partial(ours, path, kind))
        for kind in ("file", "copies", "numbered")
    ]
