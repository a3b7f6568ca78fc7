"""What is rising in a file or a live stream."""

import os
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any

import polars as pl

from retold.api.engines import on_spark, run_on_spark
from retold.bursts.batches import Feed
from retold.bursts.following import Listener, OutOfOrder, Preview, follow
from retold.bursts.settings import COUNTERS, settings_for
from retold.bursts.state import open_state
from retold.bursts.tracker import Tracker
from retold.runtime.arguments import checked
from retold.runtime.errors import InputError
from retold.runtime.progress import note
from retold.runtime.threads import use_threads
from retold.tables.dates import check_date_order
from retold.tables.destination import check_place
from retold.tables.documents import Columns
from retold.tables.read import Source
from retold.tables.values import count_rows
from retold.tables.write import check_output, write_table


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
    check_date_order(date_order)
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
        preview = Preview(on_progress) if on_progress else None
        try:
            rows = follow(feed, tracker, kept, saved, on_window, preview)
        except OutOfOrder as late:
            note(f"{count_rows(late.args[0])} came late, so the file is read again and sorted.")
            feed = Feed(data, columns, length, sort=True)
            rows = follow(feed, Tracker(settings), [], None, on_window, preview)
        if output is not None:
            write_table(rows, output)
            note(f"Wrote {count_rows(rows.height)} to {output}.")
        if saved:
            saved.save(tracker, [])
        return rows
