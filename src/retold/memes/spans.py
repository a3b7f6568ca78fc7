"""Arithmetic on spans of documents."""

from typing import NamedTuple, Self

import numpy as np
import polars as pl

from retold.runtime.arrays import Floats, Ids, Ints, offsets_of
from retold.runtime.jit import bare_kernel, inline
from retold.runtime.ordering import stable_order

_FAR = 20_000


class Spans(NamedTuple):
    """Spans on one line that runs through all documents, with gaps that no span crosses."""

    starts: Ints
    ends: Ints

    @classmethod
    def of(
        cls, frame: pl.DataFrame, row: str = "row", start: str = "start", end: str = "end"
    ) -> Self:
        base = frame[row].to_numpy().astype(np.int64) << 32
        return cls(base + frame[start].to_numpy(), base + frame[end].to_numpy())

    @classmethod
    def side(cls, links: pl.DataFrame, side: str) -> Self:
        return cls.of(links, side, f"{side}_start", f"{side}_end")

    @classmethod
    def both_sides(cls, links: pl.DataFrame) -> Self:
        """Every link's a, then every link's b."""
        return cls(*np.hstack([cls.side(links, "a"), cls.side(links, "b")]))

    def order(self) -> Ids:
        """The positions that sort the spans by their starts."""
        return stable_order(self.starts >> 32, self.starts & 0xFFFFFFFF)


@inline
def _covered_up_to(point: int, low: int, high: int, cover: Spans, before: Ints) -> int:
    first = low
    while low < high:
        middle = (low + high) // 2
        if cover.starts[middle] < point:
            low = middle + 1
        else:
            high = middle
    return int(before[low] - (max(cover.ends[low - 1] - point, 0) if low > first else 0))


@bare_kernel
def _measure_cover(spans: Spans, cover: Spans, rows: Ints, before: Ints, shares: Floats) -> None:
    starts, ends = spans
    for span in range(starts.size):
        row = starts[span] >> 32
        if row + 1 < rows.size and rows[row] < rows[row + 1]:
            covered = _covered_up_to(ends[span], rows[row], rows[row + 1], cover, before)
            covered -= _covered_up_to(starts[span], rows[row], rows[row + 1], cover, before)
            shares[span] = covered / max(ends[span] - starts[span], 1)


def covered_share(spans: Spans, cover: Spans) -> Floats:
    """The share of each span that lies in any span of the cover."""
    order = cover.order()
    starts, ends = cover.starts[order], np.maximum.accumulate(cover.ends[order])
    starts[1:] = np.maximum(starts[1:], ends[:-1])
    rows, shares = offsets_of(np.bincount(starts >> 32)), np.zeros(spans.starts.size)
    _measure_cover(spans, Spans(starts, ends), rows, offsets_of(ends - starts), shares)
    return shares


def expand_ranges(firsts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """List every member of every range, after the number of its range."""
    counts = np.maximum(stops - firsts, 0)
    owners = np.arange(counts.size).repeat(counts)
    return owners, np.arange(owners.size) + (firsts + counts - counts.cumsum())[owners]


def _cut_excerpts(excerpts: pl.Series, spans: pl.DataFrame) -> pl.Series:
    rows = spans["row"].unique().sort()
    held = pl.DataFrame([rows, excerpts.gather(rows).alias("excerpt")])
    held = held.explode("excerpt").unnest("excerpt")
    at = np.searchsorted(Spans.of(held, end="start").starts, Spans.of(spans).starts, "right") - 1
    within = spans.select(pl.col("start", "end") - held["start"].gather(at), row=at)
    return cut_spans(held["text"], within)


def cut_spans(texts: pl.Series, spans: pl.DataFrame) -> pl.Series:
    """The text at each row, start and end.

    A text may be a list of excerpts, each with its `start` and `text`, that hold all the spans.
    """
    if texts.dtype == pl.List:
        return _cut_excerpts(texts, spans)
    # Polars walks to an offset from the text's start, so a book would cost its length squared.
    far = spans["start"] > _FAR
    whole = pl.lit(texts).gather(pl.when(~far).then("row"))
    cut = whole.str.slice(pl.col("start"), pl.col("end") - pl.col("start"))
    cuts = spans.select(text=cut).to_series()
    if not far.any():
        return cuts
    books = {row: texts[row] for row in spans["row"].filter(far).unique()}
    distant = spans.select("row", "start", "end").filter(far).iter_rows()
    return cuts.scatter(far.arg_true(), [books[row][start:end] for row, start, end in distant])
