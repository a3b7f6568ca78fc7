"""Bloom filters, MinHash and HyperLogLog on a file of distinct strings.

In a "column" group each tool starts from a Polars column, so a peer pays for making a list. In a
"list" group it starts from a list whose strings Python has already hashed.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from benchmarks.harness import Contender, Trial
from retold.sketches import BloomFilter, HyperLogLog, MinHash
from retold.tables.documents import read_documents

RATE = 0.01
SLOTS = 128
MINHASH_ERROR = 0.5 / SLOTS**0.5
# Errors are measured over so many sets, each a slice of the input.
TRIALS, TRIAL_SIZE = 100, 3000
SETS = 200_000
FORMS = ("column", "list", "one item")


def read(path: Path) -> pl.Series:
    return read_documents(path).texts.drop_nulls().unique(maintain_order=True).rechunk()


def given(column: pl.Series, form: str, tool: str) -> Callable[[], Any]:
    if form == "column":
        return (lambda: column) if tool == "retold" else column.to_list
    items = column.to_list()
    return lambda: items


def warm(run: Callable[[], Any], quality: Callable[[Any], str]) -> Trial:
    run()
    return Trial(run, quality)


def fill(sketch: Any, items: Any, form: str) -> Any:
    if form == "one item":
        for item in items:
            sketch.add(item)
    else:
        sketch.update(items)
    return sketch


def bloom(path: Path, tool: str, form: str, look_up: bool, threads: int) -> Trial:
    import abloom
    import rbloom

    make = {"retold": BloomFilter, "abloom": abloom.BloomFilter, "rbloom": rbloom.Bloom}[tool]
    column = read(path)
    members, strangers = given(column, form, tool), column + "?"

    def build() -> Any:
        built = fill(make(len(column), RATE), members(), form)
        _ = "" in built  # Nothing may be left waiting.
        return built

    def find(built: Any, items: Any, at_once: bool) -> Any:
        return built.contains(items) if at_once else list(map(built.__contains__, items))

    def quality(_: object) -> str:
        found = find(build(), strangers.to_list(), tool == "retold")
        return f"{np.mean(found):.2%} false positives"

    if not look_up:
        return warm(build, quality)
    half = len(column) // 2
    mixed = pl.concat([column[:half], strangers[half:]]).shuffle(0) + ""
    queries, built = given(mixed, form, tool), build()
    return warm(lambda: find(built, queries(), tool == "retold" and form != "one item"), quality)


def signature(tool: str, form: str, items: Any) -> Any:
    from rensa import RMinHash

    if tool == "retold":
        return fill(MinHash(MINHASH_ERROR), items, form).signature()
    sketch = RMinHash(SLOTS, 1)
    for part in ([item] for item in items) if form == "one item" else [items]:
        sketch.update(part)
    return np.array(sketch.digest())


def minhash(path: Path, tool: str, form: str, threads: int) -> Trial:
    column = read(path)
    items = given(column, form, tool)

    def quality(_: object) -> str:
        errors, step = [], min(TRIAL_SIZE, len(column) // TRIALS) // 3
        for start in range(0, 3 * step * TRIALS, 3 * step):
            a, b = (column.slice(at, 2 * step).to_list() for at in (start, start + step))
            agree = signature(tool, "list", a) == signature(tool, "list", b)
            errors.append(agree.mean() - 1 / 3)
        return f"RMS error {np.sqrt(np.mean(np.square(errors))):.4f}"

    return warm(lambda: signature(tool, form, items()), quality)


def minhash_rows(path: Path, tool: str, form: str, threads: int) -> Trial:
    """A set of words for each string."""
    from rensa import RMinHash

    column = read(path)[:SETS].str.split(" ")
    sets = given(column, form, tool)

    def run() -> Any:
        if tool == "retold":
            return MinHash(MINHASH_ERROR).signatures(sets())
        return RMinHash.digest_matrix_from_token_sets(sets(), SLOTS, 1)

    def quality(_: object) -> str:
        whole = column[:3000].to_list()
        halves = [words[: len(words) // 2 + 1] for words in whole]
        true = [len(set(b)) / len(set(a)) for a, b in zip(whole, halves, strict=True)]
        a, b = (np.array([signature(tool, "list", s) for s in side]) for side in (whole, halves))
        return f"RMS error {np.sqrt(np.mean(((a == b).mean(axis=1) - true) ** 2)):.4f}"

    return warm(run, quality)


def hyperloglog(path: Path, tool: str, form: str, threads: int) -> Trial:
    import datasketch

    column = read(path)
    items = given(column, form, tool)

    def count(strings: Any) -> float:
        if tool == "retold":
            return fill(HyperLogLog(0.01), strings, form).count().value
        sketch = datasketch.HyperLogLog(14)  # The same 16,384 registers.
        for string in strings:
            sketch.update(string.encode())
        return sketch.count()

    def quality(_: object) -> str:
        # Each string comes twice, since ours never answers more than it was given.
        size = len(column) // 10
        parts = (column.slice(start * size, size).to_list() * 2 for start in range(10))
        errors = [count(part) / size - 1 for part in parts]
        return f"RMS error {np.sqrt(np.mean(np.square(errors))):.2%} over ten parts"

    return warm(lambda: count(items()), quality)


def on_threads(prepare: Callable[[int], Trial], threads: int) -> Trial:
    from retold.runtime.threads import use_threads

    trial = prepare(threads)
    return Trial(use_threads(threads)(trial.run), trial.quality)


def contenders(path: Path) -> list[Contender]:
    filters = ("retold", "abloom", "rbloom")
    jobs = [
        ("Bloom insert", filters, FORMS, lambda *given: partial(bloom, *given, False)),
        ("Bloom look-up", filters, FORMS, lambda *given: partial(bloom, *given, True)),
        ("MinHash, one set", ("retold", "rensa"), FORMS, partial(partial, minhash)),
        ("MinHash, many sets", ("retold", "rensa"), FORMS[:2], partial(partial, minhash_rows)),
        ("HyperLogLog", ("retold", "datasketch"), FORMS, partial(partial, hyperloglog)),
    ]
    return [
        Contender(f"{name}, {form}", tool, partial(on_threads, job(path, tool, form)))
        for name, tools, forms, job in jobs
        for form in forms
        for tool in tools
    ]
