"""What every sketch does alike."""

import random
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from retold import InputError
from retold import sketches as sk
from retold.runtime.threads import use_threads
from retold.sketches.base import MAX_COUNT
from tests.sketches.damage import damaged

FIXTURES = Path(__file__).parent / "fixtures" / "v1"
ORDERLESS = [
    partial(sk.BloomFilter, 40),
    partial(sk.CountingBloomFilter, 40),
    partial(sk.CountMin, 0.2, 0.8),
    partial(sk.FlajoletMartin, 0.2),
    partial(sk.HyperLogLog, 0.2),
    partial(sk.MinHash, 0.1),
    partial(sk.SimHash, 0.2),
    partial(sk.KeySample, 0.3),
]
OF_ITEMS = [
    *ORDERLESS,
    partial(sk.MisraGries, 0.1),
    partial(sk.LossyCounting, 0.07),
    partial(sk.SpaceSaving, 0.1),
    partial(sk.Reservoir, 8),
]
ALL = [*OF_ITEMS, partial(sk.DGIM, 50, 0.5)]
WORDS = ["", *("é🙂w"[i % 3] * (i * i % 37) for i in range(120))]


def each(makers):
    return pytest.mark.parametrize("make", makers, ids=lambda make: make.func.__name__)


def filled(make):
    if make.func is sk.DGIM:
        return make().update(np.arange(100) % 3 > 0)
    return make().update(WORDS).update([-1, 2**40] * 20).update([b"\xff\0"] * 30)


def answers(sketch):
    """Ask a sketch every question that it has."""
    questions = {"top": (), "sample": (), "signature": (), "contains": (WORDS,), "counts": (WORDS,)}
    questions["count"] = ("w",) if hasattr(sketch, "bound") else ()
    found = (
        getattr(sketch, name)(*given) for name, given in questions.items() if hasattr(sketch, name)
    )
    return [np.asarray(answer, object).tolist() for answer in found]


def test_a_counter_is_subtracted_as_it_was_added():
    sketch = sk.CountingBloomFilter(40).update(Counter(a=3))
    sketch.subtract(Counter(a=3))
    assert "a" not in sketch


def test_import_retold_is_enough():
    subprocess.run([sys.executable, "-c", "import retold; retold.sketches.DGIM"], check=True)


@each(OF_ITEMS)
def test_a_counter_keeps_its_counts(make):
    assert make().update(Counter(a=3, b=1)).to_bytes() == make().update(list("aaab")).to_bytes()


@each(OF_ITEMS)
@pytest.mark.parametrize("items", [WORDS, [i * i % 50 - 9 for i in range(99)]], ids=["str", "int"])
def test_every_form_of_input_gives_the_same_sketch(make, items):
    one_by_one = make()
    for item in items:
        one_by_one.add(item)
    chunked = pa.chunked_array([items[:9], items[9:]])
    sliced = pl.Series(items[:3] + items)[3:]
    forms = [tuple(items), iter(items), np.array(items), pd.Series(items), pa.array(items)]
    for form in [items, chunked, sliced, pd.Series(items, dtype=object), *forms]:
        assert make().update([]).update(form).to_bytes() == one_by_one.to_bytes()


@each(ORDERLESS)
def test_merging_equals_one_pass_on_any_threads(make):
    items = pl.Series(np.random.default_rng(0).zipf(1.2, 140_000) % 10**6).cast(pl.String)
    with use_threads(1):
        merged = make().update(items[:999]).merge(make().update(items[999:]))
    with use_threads(3):
        assert merged.to_bytes() == make().update(items).to_bytes()


@each(OF_ITEMS)
def test_unlike_sketches_do_not_merge(make):
    with pytest.raises(InputError, match=r"seed=0.*seed=1"):
        make().merge(make(seed=1))
    with pytest.raises(InputError, match="differ"):
        make().merge(sk.DGIM(5))


def test_a_refusal_names_both_precisions():
    with pytest.raises(InputError, match=r"error=0.01.*error=0.02"):
        sk.HyperLogLog(0.01).merge(sk.HyperLogLog(0.02))


@pytest.mark.parametrize("make", [sk.CountMin, sk.SpaceSaving, sk.SimHash])
def test_counters_refuse_to_wrap(make):
    sketch = make().update(["a"])
    with pytest.raises(InputError, match="at most"):
        for _ in range(64):
            sketch.merge(sketch.copy())
    assert 2**59 <= sketch.total <= MAX_COUNT
    if make is not sk.SimHash:
        assert sketch.count("a").high == 2**62


@pytest.mark.parametrize(
    "items",
    ["text", [1.5], ["a", None], ["a", 1], [1, "a"], [[1]], 7, [2**64], ["\ud800"]],
    ids=ascii,
)
def test_bad_items_are_refused_and_change_nothing(items):
    sketch = sk.HyperLogLog()
    with pytest.raises(InputError):
        sketch.update(items)
    assert sketch.total == 0


@pytest.mark.parametrize("item", [None, 1.5, 2**64, "\ud800", ["a"]], ids=ascii)
def test_a_bad_item_is_refused_at_once(item):
    with pytest.raises(InputError, match="cannot take"):
        sk.HyperLogLog().add(item)


def test_one_item_is_found_as_its_column_was_stored():
    for items in (WORDS, [b"", b"\xff" * 20], [-(2**63), -1, 7], np.array([2**64 - 1], np.uint64)):
        sketch = sk.BloomFilter(200, 1e-6).update(items)
        assert all(item in sketch for item in items)
        assert "stranger" not in sketch


@pytest.mark.parametrize(
    "build",
    [
        lambda: sk.BloomFilter(0),
        lambda: sk.BloomFilter(10**13),
        lambda: sk.CountMin(1e-12),
        lambda: sk.HyperLogLog(1),
        lambda: sk.MinHash(float("nan")),
        lambda: sk.Reservoir(2.5),
        lambda: sk.KeySample(0),
        lambda: sk.DGIM(0),
        lambda: sk.SpaceSaving(seed=-1),
    ],
)
def test_bad_settings_are_refused(build):
    with pytest.raises(InputError):
        build()


@each(ALL)
def test_bytes_of_the_first_format_are_read_and_written(make):
    stored = (FIXTURES / f"{make.func.__name__}.bin").read_bytes()
    assert filled(make).to_bytes() == stored
    assert answers(make.func.from_bytes(stored)) == answers(filled(make))


def test_other_bytes_are_named_for_what_they_are():
    stored = sk.HyperLogLog().to_bytes()
    with pytest.raises(InputError, match="'HyperLogLog', not a MinHash"):
        sk.MinHash.from_bytes(stored)
    with pytest.raises(InputError, match="Upgrade"):
        sk.HyperLogLog.from_bytes(stored[:6] + b"\2" + stored[7:])
    for content in (b"", stored[:8], stored[:-1], stored[:-9] + b"\1" + stored[-8:]):
        with pytest.raises(InputError):
            sk.HyperLogLog.from_bytes(content)


@each(ALL)
def test_damaged_bytes_are_refused_or_give_a_sketch_that_works(make):
    stored, rng, opened = filled(make).to_bytes(), random.Random(0), 0
    for _ in range(200):
        with suppress(InputError):
            sketch = make.func.from_bytes(damaged(stored, rng))
            opened += 1
            answers(sketch.update([0, 1] * 30))
    assert 0 < opened < 200
