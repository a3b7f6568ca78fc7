"""The corpus frame: what grouping and flow need to know about each document, as numbers.

Its columns are opens, closes and order; length, head and tail; source, voice and series.
"""

import numpy as np
import polars as pl

from retold.runtime.arrays import Ids
from retold.tables.times import time_end
from retold.text.words import Words

# A document without a time may be from any time, so it neither precedes nor follows another.
EARLIEST, LATEST = -(2**62), 2**62
DAY = 24 * 60 * 60 * 10**6


def measure_times(documents: pl.DataFrame) -> pl.DataFrame:
    """Each document's time as an interval of microseconds: `opens` and `closes`."""
    return documents.select(
        opens=pl.col("time").dt.epoch("us").fill_null(EARLIEST),
        closes=time_end().dt.epoch("us").fill_null(LATEST),
    )


def time_order(times: pl.DataFrame) -> Ids:
    """Each document's place in time, ties in row order.

    Intervals are ordered by their ends. So if the first of some documents does not precede
    another document, none of them does.
    """
    order = np.empty(len(times), np.int32)
    order[np.argsort(times["closes"].to_numpy(), stable=True)] = np.arange(len(times))
    return order


def measure_extents(words: Words) -> pl.DataFrame:
    """Count each text's words, and find where the first starts and the last ends."""
    counts = np.diff(words.offsets)
    heads, tails = np.zeros((2, counts.size), np.int32)
    first, last = words.offsets[:-1][counts > 0], words.offsets[1:][counts > 0] - 1
    heads[counts > 0] = words.starts[first]
    tails[counts > 0] = words.starts[last] + words.lengths[last]
    return pl.DataFrame({"length": counts.astype(np.int32), "head": heads, "tail": tails})


def distinct_names(column: pl.Series) -> pl.Series:
    return column.cast(pl.String).unique().drop_nulls().sort()


def number_voices(documents: pl.DataFrame, across: str | None) -> pl.DataFrame:
    """Number each document's `source` in the order of the names, and its `series` likewise.

    `voice` is the source too, but there and in `series` a missing value is like no other.
    """

    def number(column: pl.Series) -> pl.Series:
        names = pl.Enum(distinct_names(column))
        return column.cast(pl.String).cast(names).to_physical().cast(pl.Int32)

    alone = -1 - pl.int_range(len(documents), dtype=pl.Int32, eager=True)
    source = number(documents["source"])
    series = number(documents[across]).fill_null(alone) if across else alone
    return pl.DataFrame({"source": source, "voice": source.fill_null(alone), "series": series})


def facts(corpus: pl.DataFrame, rows: pl.Series, *names: str, prefix: str = "") -> list[pl.Series]:
    """Look columns up for some rows."""
    return [corpus[name].gather(rows).alias(prefix + name) for name in names]


def precedes(corpus: pl.DataFrame, earlier: pl.Series, later: pl.Series) -> pl.Series:
    return corpus["closes"].gather(earlier) <= corpus["opens"].gather(later)


def independent(corpus: pl.DataFrame, a: pl.Series, b: pl.Series) -> pl.Series:
    """Whether two documents can influence one another: they share neither source nor series."""
    voice, series = corpus["voice"], corpus["series"]
    return (voice.gather(a) != voice.gather(b)) & (series.gather(a) != series.gather(b))
