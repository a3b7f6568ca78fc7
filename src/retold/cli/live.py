"""The trends of a stream, for a person to watch."""

import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl
from rich.console import Group
from rich.live import Live
from rich.text import Text

from retold.cli.output import as_table
from retold.cli.terminal import TerminalReporter, console, printable
from retold.runtime.progress import note, reporter

_LAST_WINDOWS = 3


def _title(first: dict[str, object]) -> str:
    window = first["window"]
    name = f"From text {window:,}" if isinstance(window, int) else str(window)[:19].capitalize()
    facts = [f"{first['texts']:,} texts", f"{first['distinct_texts']:,} distinct"]
    if first["distinct_sources"] is not None:
        facts.append(f"{first['distinct_sources']:,} sources")
    facts.append(f"{first['seen_before']:.0%} seen before")
    return f"{name}{'' if first['closed'] else ', so far'}: {', '.join(facts)}"


def _picture(rows: pl.DataFrame) -> Group:
    first = rows.row(0, named=True)
    terms = rows.drop_nulls("term").select("term", "count", "error", "lift", "copies")
    lifts = pl.col("lift").round(1).cast(pl.Decimal(scale=1))
    samples = [
        Text(f"  “{printable(text)}”", "dim", no_wrap=True, overflow="ellipsis")
        for text in first["samples"]
    ]
    return Group(Text(_title(first), "bold"), *samples, as_table(terms.with_columns(lifts)))


class Screen:
    """A pipe's windows are printed as they close. Of a file's, only the last few are."""

    def __init__(self, live: Live, *, endless: bool) -> None:
        self._live, self._endless = live, endless
        self._last: deque[pl.DataFrame] = deque(maxlen=None if endless else _LAST_WINDOWS)
        self._windows = 0

    def show_open(self, rows: pl.DataFrame) -> None:
        self._live.update(_picture(rows), refresh=True)

    def show_closed(self, rows: pl.DataFrame) -> None:
        windows = rows.partition_by("window")
        self._windows += len(windows)
        self._last.extend(windows)
        if self._endless:
            self.flush()

    def flush(self) -> None:
        self._live.update("", refresh=True)
        while self._last:
            self._live.console.print(_picture(self._last.popleft()))

    def finish(self) -> None:
        self.flush()
        if not self._endless and self._windows > _LAST_WINDOWS:
            note(f"The last {_LAST_WINDOWS} of {self._windows:,} windows. Save them all with -o.")


@contextmanager
def watching(*, endless: bool) -> Iterator[Screen]:
    live = Live(
        console=console(),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    # Notes that share the table's terminal must go through its console, or it would erase them.
    notes = TerminalReporter(live.console) if sys.stderr.isatty() else reporter.get()
    with live, reporter.set(notes):
        live.console.show_cursor()  # Ctrl-C exits without unwinding, and would leave it hidden.
        yield (screen := Screen(live, endless=endless))
        screen.finish()
