"""The second half of the work: count each window, and report it when it closes."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from retold.bursts.batches import Batch
from retold.bursts.cursor import Cursor
from retold.bursts.history import History
from retold.bursts.pool import Pool
from retold.bursts.settings import Settings
from retold.bursts.tally import Tally, Top
from retold.runtime.arrays import Bools, Hashes
from retold.sketches.bloom import BloomFilter
from retold.sketches.distinct import HyperLogLog

REMEMBERED = 1_000_000
SAMPLES = 3
_SAMPLE_LENGTH = 300
_SPARE_POOL = 1 << 21
_SUMMARY: dict[str, Any] = {
    "window": pl.Int64,
    "texts": pl.Int64,
    "distinct_texts": pl.Int64,
    "distinct_sources": pl.Int64,
    "seen_before": pl.Float64,
    "closed": pl.Boolean,
}


def new_memory() -> BloomFilter:
    return BloomFilter(REMEMBERED, 0.001)


class OpenWindow:
    """All that is known of a window but its terms."""

    def __init__(self, number: int) -> None:
        self.number = number
        self.repeats = 0
        self.texts, self.sources = HyperLogLog(), HyperLogLog()
        # The distinct texts with the lowest tickets are a fair sample of them.
        self.samples: dict[int, str] = {}

    def add(self, batch: Batch, rows: slice, repeats: Bools, tickets: Hashes) -> None:
        self.repeats += int(np.count_nonzero(repeats[rows]))
        self.texts.update_hashes(batch.digests[rows])
        self.sources.update_hashes(batch.sources[rows][batch.has_source[rows]])
        tickets = tickets[rows].copy()
        for _ in range(SAMPLES):
            row = int(tickets.argmin())
            if (ticket := int(tickets[row])) == 2**64 - 1:
                break
            self.samples.setdefault(ticket, batch.words.texts[rows.start + row][:_SAMPLE_LENGTH])
            tickets[tickets == ticket] = 2**64 - 1
        self.samples = dict(sorted(self.samples.items())[:SAMPLES])


class _Report(NamedTuple):
    summary: tuple[Any, ...]
    samples: list[str]
    top: Top


class Tracker:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.cursor = Cursor()
        self.window = OpenWindow(self.cursor.window)
        self.tally = Tally(settings)
        self.pool = Pool.empty()
        self.history = History()
        # The newer takes texts until it is full, and then the older is forgotten.
        self.memories = [new_memory(), new_memory()]
        self._allowance: float = _SPARE_POOL

    def repeats(self, digests: Hashes) -> Bools:
        """Remember some texts, and say of each whether it came before."""
        found = []
        while digests.size:
            if self.memories[0].total >= REMEMBERED:
                self.memories = [new_memory(), self.memories[0]]
            newer, older = self.memories
            part, digests = np.split(digests, [REMEMBERED - newer.total])
            seen = newer.repeats_among(part)
            found.append(seen | older.contains_hashes(part) if older.total else seen)
        return np.concatenate(found)

    def _report(self, *, closed: bool) -> _Report:
        window, texts = self.window, self.window.texts.total
        sources = window.sources.count().value if window.sources.total else None
        distinct = window.texts.count().value
        summary = (window.number, texts, distinct, sources, window.repeats / texts, closed)
        top = self.tally.top(self.pool, self.history, texts)
        return _Report(summary, list(window.samples.values()), top)

    def _move_to(self, number: int, reports: list[_Report]) -> None:
        if number != self.window.number:
            if texts := self.window.texts.total:
                reports.append(self._report(closed=True))
                self.tally.retire(self.history, self.pool, texts)
            self.window = OpenWindow(number)

    def _terms(self, top: Top) -> pl.Series:
        firsts, lasts = top.entries["first"], top.entries["last"]
        if self.settings.of != "pairs":
            return self.pool.spell(firsts, lasts)
        a, b = self.pool.spell(firsts, firsts), self.pool.spell(lasts, lasts)
        return a.zip_with(a < b, b) + " " + b.zip_with(a < b, a)

    def _rows(self, reports: list[_Report]) -> pl.DataFrame:
        """A window with no terms still gets a row, without one."""
        tops = [report.top for report in reports]
        top = Top(*map(np.concatenate, zip(*tops, strict=True)))
        terms = pl.DataFrame(
            {
                "report": np.repeat(np.arange(len(tops)), [top.lifts.size for top in tops]),
                "term": self._terms(top),
                "count": top.entries["count"].copy(),
                "error": top.entries["error"].copy(),
                "lift": pl.Series(top.lifts, nan_to_null=True).round(3),
                "copies": top.entries["copies"].copy(),
            }
        )
        summaries = pl.DataFrame([report.summary for report in reports], _SUMMARY, orient="row")
        samples = pl.Series([report.samples for report in reports], dtype=pl.List(pl.String))
        rows = summaries.with_columns(report=np.arange(len(tops))).join(
            terms, "report", "left", maintain_order="left_right"
        )
        first = rows["report"].is_first_distinct()
        return rows.select(
            self.settings.window.labels(rows["window"]).alias("window"),
            *terms.columns[1:],
            *list(_SUMMARY)[1:],
            samples=samples.gather(rows["report"].set(~first, None)),
        )

    def schema(self) -> pl.Schema:
        nothing = Top(self.tally.entries[:0], np.empty(0))
        return self._rows([_Report((0, 0, 0, 0, 0.0, True), [], nothing)]).schema

    def trim_pool(self) -> None:
        self.pool = self.pool.trimmed_to(self.tally.entries)
        self._allowance = _SPARE_POOL + self.pool.texts.estimated_size()

    def feed(self, batch: Batch) -> pl.DataFrame | None:
        """Count a batch, and give the rows of any windows that it closes."""
        reports: list[_Report] = []
        if batch.windows.size:
            offsets = batch.words.offsets + self.pool.hashes.size
            self.pool = self.pool.followed_by(batch.words)
            self._allowance -= batch.words.texts.estimated_size()
            repeats = self.repeats(batch.digests)
            salts = (batch.windows + self.settings.seed * 0x9E3779B1 % 2**61).view(np.uint64)
            tickets = (batch.digests + salts) * np.uint64(0x9E3779B97F4A7C15)
            cuts = np.flatnonzero(np.diff(batch.windows)) + 1
            for start, stop in pairwise([0, *cuts.tolist(), batch.windows.size]):
                self._move_to(int(batch.windows[start]), reports)
                self.tally.count(
                    offsets[start : stop + 1], self.pool.hashes, self.window.texts.total
                )
                self.window.add(batch, slice(start, stop), repeats, tickets)
        self.cursor = batch.cursor
        self._move_to(batch.cursor.window, reports)
        rows = self._rows(reports) if reports else None
        if self._allowance < 0:
            self.trim_pool()
        return rows

    def open_rows(self, *, closed: bool = False) -> pl.DataFrame | None:
        """The open window so far."""
        return self._rows([self._report(closed=closed)]) if self.window.texts.total else None
