"""Count a feed to its end, giving out windows and saving the state on the way."""

import time
from collections.abc import Callable
from contextlib import closing, nullcontext

import polars as pl

from retold.bursts.batches import Feed
from retold.bursts.state import StateFile
from retold.bursts.tracker import Tracker
from retold.runtime.ahead import Ahead
from retold.runtime.progress import note, stage
from retold.runtime.threads import thread_count
from retold.tables.values import counted

type Listener = Callable[[pl.DataFrame], object]

_REFRESH = 0.15
_WORK_PER_REFRESH = 5
# Sorting needs memory for the whole file, which a few stragglers are not worth.
_FEW_LATE = 0.01
_MOST_HELD_BACK = 50_000


class OutOfOrder(Exception):
    """A file turned out to need sorting, before any of its rows were given out."""


class Preview:
    """Shows the open window when it has changed, but not so often that it slows the count."""

    def __init__(self, show: Listener) -> None:
        self._show = show
        self._due = 0.0
        self._shown = 0

    def offer(self, tracker: Tracker) -> None:
        if tracker.cursor.texts != self._shown and (start := time.monotonic()) >= self._due:
            if (rows := tracker.open_rows()) is not None:
                self._show(rows)
            cost = min(time.monotonic() - start, 1)
            self._due = start + max(_REFRESH, _WORK_PER_REFRESH * cost)
            self._shown = tracker.cursor.texts


def follow(
    feed: Feed,
    tracker: Tracker,
    kept: list[pl.DataFrame],
    state: StateFile | None,
    on_window: Listener | None,
    preview: Preview | None,
) -> pl.DataFrame:
    """Give the rows that no listener has taken. `kept` starts with those that a state held."""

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
                raise OutOfOrder(batch.late)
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
