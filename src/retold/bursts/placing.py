"""Give each row its window, and count the rows that can have none."""

import time
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from retold.bursts.reading import Part
from retold.bursts.settings import Window
from retold.runtime.arrays import Bytes, Ints
from retold.runtime.jit import bare_kernel
from retold.runtime.progress import note, warn
from retold.sketches.items import hash_column
from retold.tables.values import count_rows

NO_WINDOW = -(2**62)
LONGEST_TEXT = 100_000
_PLACED, _LATE, _STRAY = range(3)
_LEAP = 100
_HEAD_ROWS = 8

_LOSSES = {
    "broken": "Left out {} that could not be read as UTF-8 or JSON (broken).",
    "blank": "Left out {} with no text.",
    "undated": "Left out {} with no readable time.",
    "late": "Left out {} that came late, for a window already closed. For a file, use --sort.",
    "stray": "Left out {} dated far ahead of the rows before and after.",
    "cut": f"Counted only the first {LONGEST_TEXT:,} characters of {{}}.",
}


@dataclass(frozen=True)
class Cursor:
    """How far the stream has come."""

    window: int = NO_WINDOW
    texts: int = 0
    # The rows taken from this input, and hashes of its first few, by which it is known again.
    rows: int = 0
    head: list[int] = field(default_factory=list)


@bare_kernel
def _judge(windows: Ints, current: int, verdicts: Bytes) -> None:
    """One wrong date far ahead would make all later rows late, so a leap needs a second row."""
    for row in range(windows.size):
        window, following = windows[row], windows[min(row + 1, windows.size - 1)]
        if window < current:
            verdicts[row] = _LATE
        elif window - _LEAP > max(current, following):
            verdicts[row] = _STRAY
        else:
            verdicts[row], current = _PLACED, window


def window_numbers(times: pl.Series, window: Window) -> Ints:
    return (times.dt.epoch("us").to_numpy() - window.origin) // window.size


class Placer:
    def __init__(self, window: Window, cursor: Cursor, *, live: bool) -> None:
        self.cursor = cursor
        self.losses = dict.fromkeys(_LOSSES, 0)
        self._window, self._live = window, live
        self._earlier: Cursor | None = cursor
        self._skip = 0
        self._by_arrival = False
        self._held: list[pl.DataFrame] = []

    def _lose(self, kind: str, rows: int) -> None:
        if rows and self._live and not self.losses[kind]:
            warn(f"{_LOSSES[kind].format(count_rows(rows))} More are counted at the end.")
        self.losses[kind] += rows

    def report(self) -> None:
        for kind, rows in self.losses.items():
            if rows:
                warn(_LOSSES[kind].format(count_rows(rows)))

    def _not_yet_counted(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Skip what the saved state has counted, if the input starts as it did then."""
        if len(self.cursor.head) < _HEAD_ROWS or self._earlier:
            cells = pl.all().cast(pl.String).fill_null("")
            lines = rows.head(_HEAD_ROWS).select(pl.concat_str(cells, separator="\n")).to_series()
            head = (hash_column(lines, 0) >> np.uint64(1)).tolist()
            if earlier := self._earlier:
                # Plain lines from a pipe may well start alike by chance.
                knowable = earlier.head and (not self._live or "time" in rows.columns)
                again = knowable and all(map(int.__eq__, head, earlier.head))
                self._skip, self._earlier = earlier.rows if again else 0, None
                self.cursor = replace(earlier, rows=self._skip, head=earlier.head if again else [])
                if self._skip:
                    note(f"Resuming after the {count_rows(self._skip)} counted before.")
            if len(self.cursor.head) == self.cursor.rows - self._skip + len(self._held):
                self.cursor = replace(self.cursor, head=(self.cursor.head + head)[:_HEAD_ROWS])
        skipped = min(self._skip, rows.height)
        self._skip -= skipped
        return rows[skipped:]

    def _drop(self, rows: pl.DataFrame, kind: str, usable: pl.Series) -> pl.DataFrame:
        self._lose(kind, rows.height - int(usable.sum()))
        return rows if usable.all() else rows.filter(usable)

    def _by_time(self, rows: pl.DataFrame, *, last: bool) -> pl.DataFrame:
        rows = pl.concat([*self._held, self._drop(rows, "undated", rows["time"].is_not_null())])
        windows, current = window_numbers(rows["time"], self._window), self.cursor.window
        verdicts = np.empty(windows.size, np.uint8)
        _judge(windows, current, verdicts)
        before = windows[:-1][verdicts[:-1] == _PLACED].max(initial=current)
        leaps = windows.size and before > NO_WINDOW and windows[-1] - _LEAP > before
        self._held = [rows[-1:]] if leaps and not last else []
        self._lose("late", int((verdicts == _LATE).sum()))
        self._lose("stray", int((verdicts == _STRAY).sum()))
        placed = rows.with_columns(window=windows).filter(verdicts == _PLACED)
        return placed[:-1] if self._held else placed

    def _now(self) -> int:
        number = (time.time_ns() // 1000 - self._window.origin) // self._window.size
        return max(number, self.cursor.window)

    def _with_windows(self, rows: pl.DataFrame) -> pl.DataFrame:
        if self._window.unit != "time":
            numbers = (self.cursor.texts + np.arange(rows.height)) // self._window.size
            return rows.with_columns(window=numbers)
        if "time" in rows.columns:
            return self._by_time(rows, last=False)
        if not self._by_arrival:
            note("The rows have no time, so each takes the time of its arrival.")
        self._by_arrival = True
        return rows.with_columns(window=pl.lit(self._now(), pl.Int64))

    def _advance(self, placed: pl.DataFrame, rows: int) -> pl.DataFrame:
        self.cursor = replace(
            self.cursor,
            window=placed["window"][-1] if placed.height else self.cursor.window,
            texts=self.cursor.texts + placed.height,
            rows=self.cursor.rows + rows,
        )
        if (placed["text"].str.len_bytes() > LONGEST_TEXT).any():
            self._lose("cut", int((placed["text"].str.len_chars() > LONGEST_TEXT).sum()))
            return placed.with_columns(pl.col("text").str.head(LONGEST_TEXT))
        return placed

    def place(self, part: Part) -> pl.DataFrame:
        """The rows to count, with a column of window numbers that never fall."""
        self._lose("broken", part.broken)
        if part.rows.is_empty():
            if self._by_arrival:  # Time passes, and closes a window, even if nothing comes.
                self.cursor = replace(self.cursor, window=self._now())
            return pl.DataFrame()
        rows, held = self._not_yet_counted(part.rows), len(self._held)
        worded = self._drop(rows, "blank", rows["text"].str.contains(r"\S").fill_null(False))
        placed = self._with_windows(worded)
        return self._advance(placed, rows.height + held - len(self._held))

    def finish(self) -> pl.DataFrame:
        """A last row that leaps has no other to contradict it."""
        if not self._held:
            return pl.DataFrame()
        return self._advance(self._by_time(self._held[0].clear(), last=True), 1)
