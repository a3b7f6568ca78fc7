"""What grouping and flow need to know about each document, as numbers."""

import numpy as np
import polars as pl

from retold.runtime.arrays import Ids
from retold.tables.times import time_end
from retold.text.words import Words

# A document without a time may be from any time, so it neither precedes nor follows another.
EARLIEST, LATEST = -(2**62), 2**62
DAY = 24 * 60 * 60 * 10**6


def _interval(documents: pl.DataFrame) -> pl.DataFrame:
    return documents.select(
        opens=pl.col("time").dt.epoch("us").fill_null(EARLIEST),
        closes=time_end().dt.epoch("us").fill_null(LATEST),
    )


def time_order(documents: pl.DataFrame) -> Ids:
    """Each document's place in time, ties in row order.

    Intervals are ordered by their ends. So if the first of some documents does not precede
    another document, none of them does.
    """
    return (_interval(documents)["closes"].rank("ordinal") - 1).cast(pl.Int32).to_numpy().copy()


def measure_extents(words: Words) -> pl.DataFrame:
    """Count each text's words, and find where the first starts and the last ends."""
    counts = np.diff(words.offsets)
    heads, tails = np.zeros((2, counts.size), np.int32)
    first, last = words.offsets[:-1][counts > 0], words.offsets[1:][counts > 0] - 1
    heads[counts > 0] = words.starts[first]
    tails[counts > 0] = words.starts[last] + words.lengths[last]
    return pl.DataFrame({"length": counts.astype(np.int32), "head": heads, "tail": tails})


def describe_corpus(
    documents: pl.DataFrame, extents: pl.DataFrame, across: str | None = None
) -> pl.DataFrame:
    """Give a row for each document: opens, closes, order, source, voice, series, and its extent.

    `source` numbers the sources in the order of their names, and `series` the values of the column
    `across`. `voice` is the source too, but there and in `series` a missing value is like no other.
    """

    def number(column: str) -> pl.Expr:
        return (pl.col(column).rank("dense") - 1).cast(pl.Int32)

    alone = -1 - pl.int_range(pl.len(), dtype=pl.Int32)
    names = documents.select(
        source=number("source"),
        voice=number("source").fill_null(alone),
        series=number(across).fill_null(alone) if across else alone,
    )
    return _interval(documents).with_columns(*names, *extents, order=time_order(documents))


def facts(corpus: pl.DataFrame, rows: pl.Series, *names: str, prefix: str = "") -> list[pl.Series]:
    """Look columns up for some rows."""
    return [corpus[name].gather(rows).alias(prefix + name) for name in names]


def precedes(corpus: pl.DataFrame, earlier: pl.Series, later: pl.Series) -> pl.Series:
    return corpus["closes"].gather(earlier) <= corpus["opens"].gather(later)


def independent(corpus: pl.DataFrame, a: pl.Series, b: pl.Series) -> pl.Series:
    """Whether two documents can influence one another: they share neither source nor series."""
    voice, series = corpus["voice"], corpus["series"]
    return (voice.gather(a) != voice.gather(b)) & (series.gather(a) != series.gather(b))
