"""Give each row its window, and count the rows that can have none."""

import time
from dataclasses import replace

import numpy as np
import polars as pl

from retold.bursts.cursor import NO_WINDOW, Cursor, Replay
from retold.bursts.reading import Part
from retold.bursts.settings import Window
from retold.runtime.arrays import Bytes, Ints
from retold.runtime.jit import bare_kernel
from retold.runtime.progress import note, warn
from retold.tables.values import count_rows

LONGEST_TEXT = 100_000
_PLACED, _LATE, _STRAY = range(3)
_LEAP = 100

_LOSSES = {
    "broken": "Left out {} that could not be read as UTF-8 or JSON (broken).",
    "blank": "Left out {} with no text.",
    "undated": "Left out {} with no readable time.",
    "late": "Left out {} that came late, for a window already closed. For a file, use --sort.",
    "stray": "Left out {} dated far ahead of the rows before and after.",
    "cut": f"Counted only the first {LONGEST_TEXT:,} characters of {{}}.",
}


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


def _verdicts(windows: Ints, current: int) -> Bytes:
    verdicts = np.empty(windows.size, np.uint8)
    _judge(windows, current, verdicts)
    return verdicts


def window_numbers(times: pl.Series, window: Window) -> Ints:
    micros: Ints = times.dt.epoch("us").to_numpy()
    return (micros - window.origin) // window.size


def report_losses(losses: dict[str, int]) -> None:
    for kind, rows in losses.items():
        if rows:
            warn(_LOSSES[kind].format(count_rows(rows)))


class Placer:
    def __init__(self, window: Window, cursor: Cursor, *, live: bool) -> None:
        self.cursor = cursor
        self.losses = dict.fromkeys(_LOSSES, 0)
        self._window, self._live = window, live
        self._replay, self._begun = Replay(cursor, live=live), False
        self._by_arrival = False
        self._held: list[pl.DataFrame] = []

    def _lose(self, kind: str, rows: int) -> None:
        before, after = self.losses[kind], self.losses[kind] + rows
        self.losses[kind] = after
        # A stream may have no end to report at, so it is told at 1, 10, 100 and so on.
        if self._live and rows and (not before or len(str(after)) > len(str(before))):
            warn(f"So far: {_LOSSES[kind].format(count_rows(after))}")

    def _drop(self, rows: pl.DataFrame, kind: str, usable: pl.Series) -> pl.DataFrame:
        self._lose(kind, rows.height - int(usable.sum()))
        return rows if usable.all() else rows.filter(usable)

    def _hold_leap(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Keep back a last row that leaps ahead, until the next one can judge it."""
        rows, self._held = pl.concat([*self._held, rows]), []
        windows = window_numbers(rows["time"].drop_nulls(), self._window)
        if windows.size and rows["time"][-1] is not None:
            placed = windows[:-1][_verdicts(windows, self.cursor.window)[:-1] == _PLACED]
            if NO_WINDOW < placed.max(initial=self.cursor.window) < windows[-1] - _LEAP:
                rows, self._held = rows[:-1], [rows[-1:]]
        return rows

    def _by_time(self, rows: pl.DataFrame) -> pl.DataFrame:
        rows = self._drop(rows, "undated", rows["time"].is_not_null())
        windows = window_numbers(pl.concat([rows, *self._held])["time"], self._window)
        verdicts = _verdicts(windows, self.cursor.window)[: rows.height]
        self._lose("late", int((verdicts == _LATE).sum()))
        self._lose("stray", int((verdicts == _STRAY).sum()))
        return rows.with_columns(window=windows[: rows.height]).filter(verdicts == _PLACED)

    def _now(self) -> int:
        number = (time.time_ns() // 1000 - self._window.origin) // self._window.size
        return max(number, self.cursor.window)

    def _with_windows(self, rows: pl.DataFrame) -> pl.DataFrame:
        if self._window.unit != "time":
            numbers = (self.cursor.texts + np.arange(rows.height)) // self._window.size
            return rows.with_columns(window=numbers)
        if "time" in rows.columns:
            return self._by_time(rows)
        if not self._by_arrival:
            note("The rows have no time, so each takes the time of its arrival.")
        self._by_arrival = True
        return rows.with_columns(window=pl.lit(self._now(), pl.Int64))

    def _take(self, rows: pl.DataFrame) -> pl.DataFrame:
        placed = self._with_windows(rows)
        self.cursor = replace(
            self.cursor.after(rows),
            window=placed["window"][-1] if placed.height else self.cursor.window,
            texts=self.cursor.texts + placed.height,
        )
        if (placed["text"].str.len_bytes() > LONGEST_TEXT).any():
            self._lose("cut", int((placed["text"].str.len_chars() > LONGEST_TEXT).sum()))
            return placed.with_columns(pl.col("text").str.head(LONGEST_TEXT))
        return placed

    def place(self, part: Part) -> pl.DataFrame:
        """The rows to count, with a column of window numbers that never fall."""
        rows = part.rows
        self._lose("broken", part.broken)
        if rows.height:
            rows = self._drop(rows, "blank", rows["text"].str.contains(r"\S").fill_null(False))
        if rows.is_empty():
            if self._by_arrival:  # Time passes, and closes a window, even if nothing comes.
                self.cursor = replace(self.cursor, window=self._now())
            return rows
        if not self._begun:
            self.cursor, self._begun = self._replay.begin(rows), True
        rows = self._replay.new_among(rows)
        timed = self._window.unit == "time" and "time" in rows.columns
        return self._take(self._hold_leap(rows) if timed else rows)

    def finish(self) -> pl.DataFrame:
        """A last row that leaps has no other to contradict it."""
        self._replay.finish()
        return self._take(self._held.pop()) if self._held else pl.DataFrame()
