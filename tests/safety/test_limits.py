"""Within a limit a job works. Past it the refusal is quick, under a cap on memory and time."""

import json
import os
import resource
from compression import zstd
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import psutil
import pytest

import retold
from retold.runtime import limits, memory
from retold.text import footprint
from tests.safety.commands import CONTEXT, cap, run
from tests.study.posts import SAYING


def cap_memory_and_time():
    # Polars reserves room for each of its threads, so their number is fixed.
    os.environ["POLARS_MAX_THREADS"] = "2"
    cap(resource.RLIMIT_DATA, 3 * 2**30)
    cap(resource.RLIMIT_CPU, 15)


def words(count, seed=0):
    numbers = np.random.default_rng(seed).integers(0, 10**6, count)
    return pl.Series(numbers).cast(pl.String).str.replace_many(["00", "1"], [". A", "e"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    book = words(7_300_000).str.join(" ")[0]
    assert len(book) > 50_000_000
    texts = {"text": [f"{book}. {SAYING}", SAYING], "time": ["1851", "1900"]}
    pl.DataFrame(texts).write_ndjson(folder / "book.jsonl")
    (folder / "posts.csv").write_text(f"n,text\n1,{SAYING}\n2,flood\n")
    retold.trace(folder / "posts.csv", folder / "study").search("fl*d")
    (folder / "deep.json").write_text('[{"text": "a", "x": ' + "[" * 10**5 + "]" * 10**5 + "}]")
    (folder / "bomb.txt.zst").write_bytes(zstd.compress(b"a" * 2**24) * 4000)
    return folder


def test_a_book_works_in_every_job(folder):
    book = folder / "book.jsonl"
    assert retold.dedupe(book).table["representative"].to_list() == [0, 1]
    assert retold.passages(book)["a", "b", "words"].rows() == [(0, 1, 15)]
    assert retold.neighbors(book, metric="cosine", shingle="word:1").table.height == 2
    assert retold.trends(book, window="all")["texts"][0] == 2
    study = retold.add(retold.trace([SAYING], folder / "grown"), book)
    assert study.memes["text", "documents"].rows() == [(SAYING, 3)]
    assert study.search("harbour").height == 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["neighbors", "book.jsonl"], "--metric jaccard"),
        (["dedupe", "book.jsonl", "--metric", "levenshtein"], "--metric jaccard"),
        (["dedupe", "deep.json"], f"{limits.MAX_NESTING} levels"),
        (["dedupe", "bomb.txt.zst"], "unpacks to over"),
        (["search", "study", "a " * 10**5], "4,000 characters"),
        (["search", "study", "a " * 501], "500 words"),
        (["search", "study", "-(" * 1000 + "a" + ")" * 1000], "nested"),
        (["search", "study", "flo* " * 21], "20 wildcard"),
        (["search", "study", "*a*"], "too many words"),
        (["dedupe", "posts.csv", "--where", " OR ".join(["n = 1"] * 10**4)], "500 operators"),
        (["dedupe", "posts.csv", "--where", "nullif(" * 30 + "n" + ", 7)" * 30 + "= 1"], "nested"),
        (["dedupe", "posts.csv", "--where", "n IN (SELECT n FROM read_csv('posts.csv'))"], "subq"),
    ],
    ids=lambda value: value if isinstance(value, str) else value[0],
)
def test_past_a_limit_the_refusal_is_quick(folder, arguments, cause):
    if arguments[0] == "search":
        arguments.insert(2, "--")
    done = run(folder, *arguments, prepare=[cap_memory_and_time])
    assert done.refused(cause), done


def test_a_text_past_the_limit_is_refused(tmp_path):
    pl.DataFrame({"text": ["word " * 51_000_000, "a"]}).write_parquet(tmp_path / "a.parquet")
    done = run(tmp_path, "trace", "a.parquet", "-o", "study", prepare=[cap_memory_and_time])
    assert done.refused("over 250 MB"), done


def test_a_long_list_of_values_is_within_the_limits_of_where():
    condition = f"id IN ({', '.join(str(-n) for n in range(5000))}) AND text <> 'select ((('"
    assert retold.dedupe(["a", "b"], where=condition).table["id"].to_list() == [0]


@pytest.mark.parametrize(
    ("own", "files"),
    [
        ("0::/pod/box", {"pod/box/memory.max": "max", "pod/memory.max": "300000000"}),
        ("4:memory:/docker/box\n0::/", {"memory/memory.limit_in_bytes": "300000000"}),
    ],
    ids=["version 2", "version 1"],
)
def test_a_containers_limit_counts(tmp_path, monkeypatch, own, files):
    monkeypatch.delenv("RETOLD_MEMORY_GB", raising=False)
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    swap = psutil.swap_memory().total
    assert memory.memory_limit() > 10**9
    for name, content in (files | {"own": own}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content + "\n")
    assert memory.memory_limit() == 300_000_000 + swap


def test_a_job_that_cannot_fit_says_so(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("RETOLD_MEMORY_GB", "0.1")
    book, large = folder / "book.jsonl", tmp_path / "large.csv"
    large.touch()
    os.truncate(large, 10**9)
    for job in (
        partial(retold.trace, book, tmp_path / "study"),
        partial(retold.passages, book),
        partial(retold.dedupe, book),
        partial(retold.neighbors, ["a", "b"] * 10_000, k=1000),
        partial(retold.dedupe, large),
    ):
        with pytest.raises(retold.InputError, match=r"needs at least .* there is 0.1 GB\. \w"):
            job()
    assert list(tmp_path.iterdir()) == [large]
    assert retold.dedupe(["a b c d e f g h " * 100] * 20_000).kept.height == 1


def memory_status(key):
    return 1024 * int(Path("/proc/self/status").read_text().split(key)[1].split()[0])


def peak_of(job, small, large):
    """The bytes that a job adds, once its kernels are loaded."""
    job(small)
    Path("/proc/self/clear_refs").write_text("5")
    before = memory_status("VmRSS:")
    job(large)
    return memory_status("VmHWM:") - before


@pytest.mark.skipif(not Path("/proc/self/clear_refs").exists(), reason="reads Linux's peak")
@pytest.mark.parametrize("name", ["TRACE", "PASSAGES", "DEDUPE"])
def test_the_floors_are_below_what_the_leanest_input_takes(tmp_path, name):
    texts = words(3_000_000).reshape((-1, 500)).arr.join(" ").alias("text")
    job = {
        "TRACE": partial(retold.trace, output=tmp_path / "study", memes="shingles"),
        "PASSAGES": retold.passages,
        "DEDUPE": retold.dedupe,
    }[name]
    with CONTEXT.Pool(1) as pool:
        peak = pool.apply(peak_of, (job, texts[:2], texts))
    assert getattr(footprint, name).least(texts) - texts.str.len_bytes().sum() < peak


def test_many_like_names_need_no_matrix(tmp_path):
    """A matrix of these 40,000 would take 6 GB."""
    (tmp_path / "names.txt").write_text("\n".join(f"item {n}" for n in range(40_000)))
    capped = partial(cap, resource.RLIMIT_DATA, 2**31)
    done = run(tmp_path, "neighbors", "names.txt", "-k", 5, "--threads", 2, prepare=[capped])
    assert done.out.count("\n") == 200_000, done.error
    assert json.loads(done.out.partition("\n")[0])["rank"] == 1
