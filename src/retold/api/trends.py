"""What is rising in a file or a live stream."""

import os
import time as clock
from collections.abc import Callable
from contextlib import ExitStack, closing, nullcontext
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any

import polars as pl

from retold.api.engines import on_spark, run_on_spark
from retold.bursts.batches import Feed
from retold.bursts.chunks import Ahead
from retold.bursts.settings import COUNTERS, settings_for
from retold.bursts.state import StateFile, open_state
from retold.bursts.tracker import Tracker
from retold.runtime.arguments import checked
from retold.runtime.errors import InputError, require_choice
from retold.runtime.progress import note, stage
from retold.runtime.threads import thread_count, use_threads
from retold.tables.dates import DATE_ORDERS
from retold.tables.documents import Columns
from retold.tables.read import Source
from retold.tables.values import count_rows, counted
from retold.tables.write import check_output, check_place, write_table

type Listener = Callable[[pl.DataFrame], object]

_REFRESH = 0.15
_WORK_PER_REFRESH = 5
# Sorting needs memory for the whole file, which a few stragglers are not worth.
_FEW_LATE = 0.01
_MOST_HELD_BACK = 50_000


class _OutOfOrder(Exception):
    """A file turned out to need sorting, before any of its rows were given out."""


class _Preview:
    """Shows the open window when it has changed, but not so often that it slows the count."""

    def __init__(self, show: Listener) -> None:
        self._show = show
        self._due = 0.0
        self._shown = 0

    def offer(self, tracker: Tracker) -> None:
        if tracker.cursor.texts != self._shown and (start := clock.monotonic()) >= self._due:
            if (rows := tracker.open_rows()) is not None:
                self._show(rows)
            cost = min(clock.monotonic() - start, 1)
            self._due = start + max(_REFRESH, _WORK_PER_REFRESH * cost)
            self._shown = tracker.cursor.texts


def _follow(
    feed: Feed,
    tracker: Tracker,
    kept: list[pl.DataFrame],
    state: StateFile | None,
    on_window: Listener | None,
    preview: _Preview | None,
) -> pl.DataFrame:
    def give_out() -> None:
        while on_window and kept:
            on_window(kept.pop(0))

    give_out()
    can_restart, held = not feed.live and state is None, 0
    batches, texts_before = feed.batches(tracker.cursor), tracker.cursor.texts
    progress = nullcontext() if on_window or preview else stage("Counting")
    with progress, closing(Ahead(batches, 2) if thread_count() > 1 else batches) as ready:
        for batch in ready:
            if can_restart and batch.late > _FEW_LATE * batch.cursor.texts:
                raise _OutOfOrder(batch.late)
            if (rows := tracker.feed(batch)) is not None:
                kept.append(rows)
                held += rows.height
                can_restart &= not on_window or held < _MOST_HELD_BACK
            # Rows go out before the state moves on, so a kill may repeat some but loses none.
            if not can_restart:
                give_out()
            if preview:
                preview.offer(tracker)
            if state and state.is_due(batch.cursor, idle=feed.live and not batch.windows.size):
                state.save(tracker, kept)
    if (rows := tracker.open_rows(closed=state is None)) is not None:
        kept.append(rows)
    give_out()
    texts = tracker.cursor.texts - texts_before
    note(f"Counted {counted(texts, 'text')}.")
    return pl.concat(kept) if kept else pl.DataFrame(schema=tracker.schema())


def _on_spark(arguments: dict[str, Any]) -> pl.DataFrame:
    from retold.spark.output import check_target, write_frame
    from retold.spark.session import get_session

    output, data = arguments.pop("output"), arguments["data"]
    with use_threads(arguments["threads"]):
        check_target(get_session(arguments["master"], data), output, [data])
    frame = run_on_spark("trends", arguments)
    if output is not None:
        write_frame(frame, output)
    return pl.DataFrame(frame.toArrow())


@checked
def trends(
    data: Source,
    *,
    window: str | int | timedelta = "1h",
    top: int = 20,
    of: str = "phrases",
    by: str | None = None,
    exact: bool = False,
    counters: int = COUNTERS,
    sort: bool = False,
    state: str | os.PathLike[str] | None = None,
    output: str | os.PathLike[str] | None = None,
    on_window: Listener | None = None,
    on_progress: Listener | None = None,
    text: str | None = None,
    time: str | None = None,
    source: str | None = None,
    where: str | None = None,
    date_order: str | None = None,
    html: bool = False,
    threads: int | None = None,
    seed: int = 0,
    engine: str = "local",
    master: str | None = None,
) -> pl.DataFrame:
    """Give each window's top phrases, terms or pairs: window, term, count, error, lift and more.

    `data` may be "-" for standard input. With `on_window`, the rows of finished windows go to it
    as they come, and none is kept or returned. `on_progress` gets the open window's rows so far,
    a few times a second. `output` is written before the state forgets the rows that go in it.
    """
    if on_spark(engine, master, data):  # Spark always sorts.
        return _on_spark({**locals(), "sort": None})
    settings = settings_for(window, of, by, top, exact, counters, seed)
    length = settings.window
    if date_order is not None:
        require_choice("date order", date_order, DATE_ORDERS)
    if output is not None and on_window:
        raise InputError("The rows go to on_window or to output, not both. Leave one out.")
    check_output(output, [data, state])
    check_place(state, [data])
    with use_threads(threads), ExitStack() as stack:
        saved = None if state is None else stack.enter_context(open_state(Path(state)))
        columns = Columns(text, "", time, source, where, date_order, html)
        feed = Feed(data, columns, length, sort=sort)
        if feed.window != length:
            settings = replace(settings, window=feed.window, by="count")
        tracker, kept = saved.load(settings) if saved else (Tracker(settings), [])
        preview = _Preview(on_progress) if on_progress else None
        try:
            rows = _follow(feed, tracker, kept, saved, on_window, preview)
        except _OutOfOrder as late:
            note(f"{count_rows(late.args[0])} came late, so the file is read again and sorted.")
            feed = Feed(data, columns, length, sort=True)
            rows = _follow(feed, Tracker(settings), [], None, on_window, preview)
        if output is not None:
            write_table(rows, output)
            note(f"Wrote {count_rows(rows.height)} to {output}.")
        if saved:
            saved.save(tracker, [])
        return rows
