"""Faults that peer projects have had, where no other test has their very input."""

import os
import random
import signal
from contextlib import contextmanager

import polars as pl
import pytest

import retold
from retold.cli.terminal import TerminalReporter
from retold.runtime.progress import Reporter, reporter
from tests.safety.commands import run
from tests.study.posts import at


@pytest.mark.parametrize("seed", range(5))
def test_a_pair_under_the_threshold_is_no_edge_for_any_seed(seed):
    texts, options = ["a b c d e", "a b c d f g"], {"shingle": "word:1", "seed": seed}
    assert retold.dedupe(texts, threshold=0.6, **options).table["score"].to_list() == [1, 1]
    found = retold.neighbors(texts, metric="jaccard", method="lsh", min_score=0.6, **options)
    assert found.table.is_empty()


@pytest.mark.parametrize("method", ["auto", "nndescent"])
def test_one_seed_gives_one_graph(method):
    chance = random.Random(0)
    texts = ["".join(chance.choices("abcd", k=6)) for _ in range(200)]
    tables = [retold.neighbors(texts, method=method, threads=n).table for n in (1, 4, 1, 4)]
    assert all(table.equals(tables[0]) for table in tables)
    assert tables[0].equals(tables[0].sort("id", -pl.col("score"), "neighbor"))


def test_later_stages_take_an_empty_edge_table():
    texts = ["aaaa", "zzzz"]
    edges = retold.neighbors(texts, min_score=0.5).table
    assert retold.rank(edges).columns == ["node", "score"]
    assert retold.passages(texts, pairs=edges).shape == (0, 8)


def crowded_hour(size):
    """Distinct posts of one hour, a tenth of which carry one slogan."""
    words = [pl.int_range(size).hash(seed) % 50_000 for seed in range(8)]
    slogan = pl.when(pl.int_range(size) % 10 == 0).then(
        pl.lit("we all stand by the old bridge" * 2)
    )
    return pl.select(
        text=pl.concat_str([slogan, *words], separator=" ", ignore_nulls=True),
        time=at() + pl.duration(milliseconds=pl.int_range(size) * 3_600_000 // size),
        source=pl.int_range(size) % 997,
    )


class Work(Reporter):
    def __init__(self):
        self.steps = 0

    @contextmanager
    def stage(self, label, total):
        def advance(amount):
            self.steps += 1

        yield advance


def test_a_crowded_hour_costs_a_few_links_for_each_post_and_shows_progress(tmp_path):
    links, steps = [], []
    for size in (20_000, 200_000):
        with reporter.set(work := Work()):
            study = retold.trace(crowded_hour(size), tmp_path / "study", memes="shingles")
        assert study.memes["documents"].max() == size // 10
        links.append(study.read("evidence/passages").height)
        steps.append(work.steps)
    assert links[1] < 12 * links[0]
    assert steps[1] > steps[0] > 0


def interrupt_at_the_first_bar():
    stage = TerminalReporter.stage
    TerminalReporter.stage = lambda *given: os.kill(os.getpid(), signal.SIGINT) or stage(*given)


def test_an_interrupted_trace_leaves_nothing(tmp_path):
    crowded_hour(200_000).write_parquet(tmp_path / "posts.parquet")
    done = run(tmp_path, "trace", "posts.parquet", "-o", "s", prepare=[interrupt_at_the_first_bar])
    assert (done.status, done.error.splitlines()[-1]) == (130, "Interrupted.")
    assert [path.name for path in tmp_path.iterdir()] == ["posts.parquet"]
