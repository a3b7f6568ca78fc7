"""Arithmetic on spans of documents."""

from typing import NamedTuple, Self

import numpy as np
import polars as pl

from retold.runtime.arrays import Floats, Ints, offsets_of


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


def covered_share(spans: Spans, cover: Spans) -> Floats:
    """The share of each span that lies in any span of the cover."""
    if cover.starts.size == 0:
        return np.zeros(spans.starts.size)
    # Sorting starts and ends apart keeps the union, and leaves no span inside another.
    starts, ends = np.sort(cover.starts), np.sort(cover.ends)
    starts[1:] = np.maximum(starts[1:], ends[:-1])
    before = offsets_of(ends - starts)

    def covered_up_to(points: Ints) -> Ints:
        last = np.maximum(np.searchsorted(starts, points) - 1, 0)
        return before[last] + np.clip(points, starts[last], ends[last]) - starts[last]

    covered = covered_up_to(spans.ends) - covered_up_to(spans.starts)
    return covered / np.maximum(spans.ends - spans.starts, 1)


def cut_spans(texts: pl.Series, spans: pl.DataFrame) -> pl.Series:
    """The text at each row, start and end."""
    whole = pl.lit(texts).gather(pl.col("row"))
    cut = whole.str.slice(pl.col("start"), pl.col("end") - pl.col("start"))
    return spans.select(text=cut).to_series()
