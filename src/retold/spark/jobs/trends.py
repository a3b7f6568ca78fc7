"""`trends` on Spark, over stored data.

Each task follows a run of whole windows in fixed memory, as the local engine follows them all. A
first pass sketches each run, and the merged sketches tell a task what came before its own.
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl
from pyspark.sql import DataFrame

from retold.bursts.batches import NO_ROWS, as_batch
from retold.bursts.chunks import CHUNK
from retold.bursts.cursor import Cursor
from retold.bursts.history import History
from retold.bursts.placing import LONGEST_TEXT, report_losses, window_numbers
from retold.bursts.settings import ALL, COUNTERS, Settings, Window, settings_for
from retold.bursts.tracker import REMEMBERED, Tracker
from retold.runtime.arguments import checked
from retold.runtime.arrays import Hashes, Ints
from retold.runtime.errors import InputError
from retold.runtime.progress import note, stage
from retold.spark.corpus import Corpus, Reading, read_corpus
from retold.spark.frames import pack, slices, unpack
from retold.spark.session import get_session, plain_errors
from retold.spark.shards.dealing import even_cuts, shard_size
from retold.spark.table import Input
from retold.spark.tasks import Frames, beside, map_partitions, settle, width
from retold.tables.documents import Columns
from retold.tables.values import counted

# Shards in a run. Each run passes on a sketch of up to 24 MB.
RUN_SHARDS = 16
_ROWS = "run int, order long, row long, window long, text string, source string, past binary"
_SAMPLED_IN_A_PIECE = 64


class _Past(NamedTuple):
    """All that later windows need of earlier ones. `digests` are of the latest texts."""

    history: History
    windows: int
    texts: int
    digests: Hashes

    def then(self, later: _Past) -> _Past:
        return _Past(
            self.history.then(later.history, later.windows),
            self.windows + later.windows,
            self.texts + later.texts,
            np.concatenate([self.digests, later.digests])[-2 * REMEMBERED :],
        )

    def row(self, run: int) -> pl.DataFrame:
        cells, *numbers = vars(self.history).values()
        columns = [cells, numbers, [self.windows, self.texts], self.digests]
        past = pack(pl.DataFrame([pl.Series(str(at), c).implode() for at, c in enumerate(columns)]))
        unused = dict.fromkeys(["order", "row", "window", "text", "source"])
        return pl.DataFrame([{"run": run, "past": past, **unused}])

    @staticmethod
    def of(cell: bytes) -> _Past:
        cells, numbers, counts, digests = (c[0].to_numpy(writable=True) for c in unpack(cell))
        windows, texts = counts.tolist()
        return _Past(History(cells, *numbers.tolist()), windows, texts, digests)


def _usable(
    reading: Reading, window: Window, piece: pl.DataFrame, at: int
) -> tuple[pl.DataFrame, dict[str, int]]:
    """A piece's rows that can be counted, and how many cannot."""
    if not (documents := reading.documents(piece, at)):
        return pl.DataFrame(), {}
    filled = documents.table.select("text", "time", "source").filter(
        pl.col("text").str.contains(r"\S")
    )
    rows = filled.drop_nulls("time") if window.unit == "time" else filled
    losses = {"blank": len(documents) - len(filled), "undated": len(filled) - len(rows)}
    losses["cut"] = int((rows["text"].str.len_chars() > LONGEST_TEXT).sum())
    return rows.with_columns(pl.col("text").str.head(LONGEST_TEXT)), losses


def _survey(reading: Reading, window: Window, piece: pl.DataFrame, at: int) -> pl.DataFrame:
    """A few rows, each of which stands for `count` of them."""
    rows, losses = _usable(reading, window, piece, at)
    if rows.is_empty():
        return pl.DataFrame([{"at": at, "count": 0, **losses}])
    drawn = np.arange(0, len(rows), len(rows) // _SAMPLED_IN_A_PIECE + 1)
    sample = pl.DataFrame(
        {"at": at, "count": np.diff(drawn, append=len(rows)), "time": rows["time"][drawn]}
    )
    return pl.concat(
        [sample, pl.DataFrame([{"at": at, "count": 0, **losses}])], how="diagonal_relaxed"
    )


def _place(
    reading: Reading,
    window: Window,
    firsts: dict[int, int],
    bounds: Ints,
    piece: pl.DataFrame,
    at: int,
) -> pl.DataFrame:
    if (rows := _usable(reading, window, piece, at)[0]).is_empty():
        return rows
    numbers = np.arange(len(rows)) + firsts[at]
    timed = window.unit == "time"
    windows = window_numbers(rows["time"], window) if timed else numbers // window.size
    order = rows["time"].dt.epoch("us") if timed else numbers
    runs = np.searchsorted(bounds, windows, "right")
    return rows.with_columns(run=runs, order=order, row=numbers, window=windows, past=None)


def _sorted_runs(corpus: Corpus, window: Window) -> tuple[DataFrame, int]:
    reading, spark = corpus.reading, corpus.spark
    found = corpus.source.survey(partial(_survey, reading, window))
    report_losses({kind: int(found[kind].sum()) for kind in ("blank", "undated", "cut")})
    if not (count := int(found["count"].sum())):
        raise InputError(NO_ROWS)
    note(f"Counted {counted(count, 'text')}.")
    sample = found.filter(pl.col("count") > 0).with_columns(
        row=pl.col("count").cum_sum() - pl.col("count")
    )
    numbers = (
        window_numbers(sample["time"], window)
        if window.unit == "time"
        else sample["row"] // window.size
    )
    size = RUN_SHARDS * shard_size(spark)
    # Runs count twice, so they pay only where the input is long.
    wanted = 1 if corpus.size < size else width(spark, corpus.size, size)
    by_window = sample.with_columns(window=numbers).sort("window")
    bounds = np.unique(by_window["window"].to_numpy()[even_cuts(by_window["count"], wanted)])[1:]
    firsts = dict(sample.group_by("at").agg(pl.min("row")).iter_rows())
    rows = corpus.source.map(partial(_place, reading, window, firsts, bounds), _ROWS)
    spread = rows.repartitionById(bounds.size + 1, rows["run"])
    return settle(spread.sortWithinPartitions("order", "row")), bounds.size + 1


def _feed(tracker: Tracker, frames: Frames) -> Iterator[tuple[pl.DataFrame | None, Hashes]]:
    """Give the rows of the windows that each batch closes, and its digests."""
    for rows in (rows for frame in frames for rows in slices(frame, CHUNK // 2)):
        batch = as_batch(rows, Cursor(rows["window"][-1]))
        yield tracker.feed(batch), batch.digests
    closing = as_batch(pl.DataFrame(), Cursor(tracker.cursor.window + 1))
    yield tracker.feed(closing), closing.digests


def _sketch_run(settings: Settings, frames: Iterator[pl.DataFrame]) -> Frames:
    if (first := next(frames, None)) is None:
        return
    tracker = Tracker(replace(settings, by="count", top=1))
    windows, texts, recent = 0, 0, []
    for rows, digests in _feed(tracker, chain([first], frames)):
        windows += 0 if rows is None else rows["window"].n_unique()
        texts += digests.size
        recent.append(digests)
        while sum(part.size for part in recent[1:]) >= 2 * REMEMBERED:
            recent.pop(0)
    yield _Past(tracker.history, windows, texts, np.concatenate(recent)).row(first["run"][0])


def _merge_pasts(runs: int, frames: Frames) -> Frames:
    past = None
    for frame in frames:
        for run, cell in frame.select("run", "past").iter_rows():
            past = _Past.of(cell) if past is None else past.then(_Past.of(cell))
            if run + 1 < runs:
                yield past.row(run + 1)


def _follow_run(settings: Settings, frames: Iterator[pl.DataFrame]) -> Frames:
    if (first := next(frames, None)) is None:
        return
    tracker = Tracker(settings)
    if (cell := first["past"][0]) is not None:
        past, first = _Past.of(cell), first[1:]
        tracker.history = past.history
        # The two Bloom filters hold the texts since the last multiple of their size but one.
        tracker.repeats(past.digests[-((past.texts - 1) % REMEMBERED + 1 + REMEMBERED) :])
    yield from (rows for rows, _ in _feed(tracker, chain([first], frames)) if rows is not None)


@checked
def trends(
    data: Input,
    *,
    window: str | int | timedelta = "1h",
    top: int = 20,
    of: str = "phrases",
    by: str | None = None,
    exact: bool = False,
    counters: int = COUNTERS,
    text: str | None = None,
    time: str | None = None,
    source: str | None = None,
    where: str | None = None,
    date_order: str | None = None,
    html: bool = False,
    seed: int = 0,
    master: str | None = None,
) -> DataFrame:
    """Give each window's top terms. The options are those of `retold.trends`."""
    settings = settings_for(window, of, by, top, exact, counters, seed)
    spark = get_session(master, data)
    with plain_errors():
        corpus = read_corpus(
            spark, [data], Columns(text, "", time, source, where, date_order, html)
        )
        if settings.window.unit == "time" and corpus.reading.roles["time"] is None:
            note("The rows have no time, so all are one window. For more, give --window N.")
            settings = replace(settings, window=ALL, by="count")
        corpus = corpus.timed if settings.window.unit == "time" else corpus.untimed
        rows, runs = _sorted_runs(corpus, settings.window)
        with stage("Counting"):
            if runs > 1:
                sketches = settle(map_partitions(rows, partial(_sketch_run, settings), _ROWS))
                pasts = map_partitions(sketches.coalesce(1), partial(_merge_pasts, runs), _ROWS)
                rows = beside(pasts.repartitionById(runs, pasts["run"]), rows)
            schema = Tracker(settings).schema()
            return settle(map_partitions(rows, partial(_follow_run, settings), schema))
