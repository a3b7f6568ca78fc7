"""The first half of the work: from the input to words, ready to count."""

import os
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from retold.bursts.chunks import is_live
from retold.bursts.cursor import Cursor
from retold.bursts.placing import Placer, report_losses, window_numbers
from retold.bursts.pool import Pool
from retold.bursts.reading import Part, in_order, read_parts
from retold.bursts.settings import ALL, Window
from retold.runtime.arrays import Bools, Hashes, Ints
from retold.runtime.errors import InputError
from retold.runtime.progress import note
from retold.sketches.items import hash_column
from retold.tables.documents import Columns
from retold.tables.read import Source

# A file is not merely a little out of order if more of its first rows would be late.
_UNSORTED = 0.25
NO_ROWS = (
    "The input has no row to count. Check that it has texts, and check --text, --time and --where."
)


class Batch(NamedTuple):
    """Texts in order of their windows, and the stream's cursor after them."""

    cursor: Cursor
    words: Pool
    windows: Ints
    digests: Hashes
    sources: Hashes
    has_source: Bools
    late: int  # The rows so far that came after their window had closed.


def as_batch(rows: pl.DataFrame, cursor: Cursor, late: int = 0) -> Batch:
    if rows.is_empty():
        none = np.empty(0, np.uint64)
        return Batch(cursor, Pool.empty(), none.view(np.int64), none, none, none > 0, late)
    words, digests = Pool.of(rows["text"])
    sources, has_source = digests, np.zeros(rows.height, np.bool_)
    if "source" in rows.columns:
        sources = hash_column(rows["source"].fill_null(""), 0)
        has_source = rows["source"].is_not_null().to_numpy()
    return Batch(cursor, words, rows["window"].to_numpy(), digests, sources, has_source, late)


def _late_share(rows: pl.DataFrame, window: Window) -> float:
    numbers = window_numbers(rows["time"].drop_nulls(), window)
    return float((numbers < np.maximum.accumulate(numbers)).sum() / max(numbers.size, 1))


def _sorted(parts: Iterator[Part]) -> Iterator[Part]:
    everything = list(parts)
    rows = pl.concat(part.rows for part in everything if part.rows.width)
    yield Part(pl.DataFrame(), sum(part.broken for part in everything))
    yield from in_order(rows, timed=True)


class Feed:
    """An input. Its first rows settle whether it has times, and whether it needs sorting."""

    def __init__(self, data: Source, columns: Columns, window: Window, *, sort: bool) -> None:
        self.live = isinstance(data, str | os.PathLike) and is_live(Path(data))
        self.window = window
        self._source = read_parts(data, columns, timed=window.unit == "time")
        self._parts: Iterator[Part] = self._source
        if window.unit == "time" and (sort or not self.live):
            self._look_ahead(sort=sort)

    def _look_ahead(self, *, sort: bool) -> None:
        first, broken = pl.DataFrame(), 0
        for part in self._source:
            first, broken = part.rows, broken + part.broken
            if first.height:
                break
        self._parts = chain([Part(first, broken)], self._source)
        if first.height and "time" not in first.columns:
            if not self.live:
                note("The rows have no time, so all are one window. For more, give --window N.")
                self.window = ALL
        elif first.height and (sort or _late_share(first, self.window) > _UNSORTED):
            if not sort:
                note("Many rows would come late, so the file is read whole and sorted by time.")
            self._parts = _sorted(self._parts)

    def batches(self, cursor: Cursor) -> Generator[Batch]:
        placer = Placer(self.window, cursor, live=self.live)
        with closing(self._source):
            for part in self._parts:
                yield as_batch(placer.place(part), placer.cursor, placer.losses["late"])
        yield as_batch(placer.finish(), placer.cursor, placer.losses["late"])
        report_losses(placer.losses)
        if not placer.cursor.texts:
            raise InputError(NO_ROWS)
