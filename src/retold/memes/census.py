"""What the test for boilerplate must know of the whole corpus, when it sees only some links."""

from typing import NamedTuple

import numpy as np
import polars as pl

from retold.memes.corpus import EARLIEST
from retold.runtime.arrays import offsets_of


class Census(NamedTuple):
    """`period` is the time between the dated documents at `period_ends`.

    For each row in hand, `shared` is its `most_shared` and `order` its place among all documents.
    """

    documents: int
    dated: int
    period: int
    shared: pl.Series
    order: pl.Series


def period_ends(dated: int) -> list[int]:
    """Which of so many sorted times enclose the middle 90%."""
    return [int((dated - 1) * share + 0.5) for share in (0.05, 0.95)]


def most_shared(links: pl.DataFrame, size: int) -> pl.Series:
    """The most words that each row shares with one earlier. A pair's links stand together."""
    a, b, words = (links[name].to_numpy() for name in ("a", "b", "words"))
    firsts = np.flatnonzero(np.diff(a, prepend=-1) | np.diff(b, prepend=-1))
    most = np.zeros(size, np.int64)
    np.maximum.at(most, a[firsts], np.diff(offsets_of(words)[np.append(firsts, a.size)]))
    return pl.Series("shared", most)


def take_census(links: pl.DataFrame, corpus: pl.DataFrame) -> Census:
    times = corpus["opens"].filter(corpus["opens"] > EARLIEST).to_numpy()
    ends = period_ends(times.size)
    period = int(np.ptp(np.partition(times, ends)[ends])) if times.size else 0
    return Census(len(corpus), times.size, period, most_shared(links, len(corpus)), corpus["order"])
