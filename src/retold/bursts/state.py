"""A tracker in one file, which is replaced whole or not at all."""

import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from retold.bursts.counting import ENTRY
from retold.bursts.cursor import HEAD_ROWS, Cursor
from retold.bursts.history import History
from retold.bursts.pool import Pool
from retold.bursts.settings import Settings
from retold.bursts.tracker import OpenWindow, Tracker, new_memory
from retold.runtime.arrays import Array
from retold.runtime.errors import InputError
from retold.runtime.staging import staged
from retold.sketches.bloom import BloomFilter
from retold.sketches.distinct import HyperLogLog
from retold.sketches.packing import Damaged, like, pack, require, unpacked
from retold.tables.survey import survey_json

_KIND = "trends state"
_SAVE_EVERY = 2.0
_WORK_PER_SAVE = 10
_WORDS = ("offsets", "hashes", "starts", "lengths")
_FIELDS = ("key", "count", "error", "copies", "first", "at", "last", "stamp")


def _counted_with(settings: Settings) -> dict[str, Any]:
    """The settings that cannot change once counting has begun."""
    names = ("of", "exact", "counters", "seed")
    return {"window": list(settings.window)} | {name: getattr(settings, name) for name in names}


def _as_array(content: bytes) -> Array:
    return np.frombuffer(content, np.uint8)


def to_bytes(tracker: Tracker, undelivered: list[pl.DataFrame]) -> bytes:
    tracker.trim_pool()
    window, history = tracker.window, tracker.history
    sketches = {"texts": window.texts, "sources": window.sources}
    sketches |= dict(zip(("newer", "older"), tracker.memories, strict=True))  # type: ignore[arg-type]
    fields = {
        "settings": _counted_with(tracker.settings),
        "cursor": asdict(tracker.cursor),
        "repeats": window.repeats,
        "samples": list(window.samples.items()),
        "floor": tracker.tally.floor,
        "excerpts": tracker.pool.texts.to_list(),
        "rows": _as_array("".join(rows.write_ndjson() for rows in undelivered).encode()),
    }
    fields |= {f"history.{name}": value for name, value in vars(history).items()}
    fields |= {f"sketch.{name}": _as_array(sketch.to_bytes()) for name, sketch in sketches.items()}
    fields |= {f"word.{name}": getattr(tracker.pool, name) for name in _WORDS}
    fields |= {f"entry.{name}": tracker.tally.entries[name] for name in _FIELDS}
    return pack(_KIND, fields)


def _read_pool(fields: dict[str, Any]) -> Pool:
    empty = Pool.empty()
    words = [like(fields[f"word.{name}"], getattr(empty, name)[:0]) for name in _WORDS]
    pool = Pool(pl.Series([like(text, "") for text in fields["excerpts"]], dtype=pl.String), *words)
    require(pool.offsets.size == len(pool.texts) + 1 and pool.offsets[0] == 0)
    require((pool.offsets[1:] > pool.offsets[:-1]).all())
    require(pool.offsets[-1] == pool.hashes.size == pool.starts.size == pool.lengths.size)
    rising = pool.starts[1:] >= pool.starts[:-1]
    rising[pool.offsets[1:-1] - 1] = True
    require(rising.all())
    return pool


def _read_entries(fields: dict[str, Any], pool: Pool, texts: int) -> Array:
    entries = np.zeros(len(fields["entry.key"]), ENTRY)
    for name in _FIELDS:
        entries[name] = like(fields[f"entry.{name}"], entries[name])
    first, at, last = entries["first"], entries["at"], entries["last"]
    require(((first >= 0) & (first <= at) & (at <= last) & (last < pool.hashes.size)).all())
    require(np.array_equal(*np.searchsorted(pool.offsets, [first, last], "right")))
    require(((entries["count"] > 0) & (entries["count"] <= texts)).all())
    require(((entries["error"] >= 0) & (entries["error"] <= fields["floor"])).all())
    return entries


def _read_numbers(fields: dict[str, Any], tracker: Tracker) -> None:
    cursor = Cursor(
        **{name: like(fields["cursor"][name], model) for name, model in vars(Cursor()).items()}
    )
    require(min(cursor.texts, cursor.rows, *(like(row, 0) for row in cursor.head), 0) == 0)
    require(len(cursor.head) <= HEAD_ROWS)
    require(not cursor.texts or abs(cursor.window * tracker.settings.window.size) < 2**62)
    stored = {
        name: like(fields[f"history.{name}"], model)
        for name, model in vars(tracker.history).items()
    }
    history = History(**stored)
    require(
        history.weight > 0 and math.isfinite(history.weight + history.texts + history.uncounted)
    )
    require(min(history.texts, history.uncounted) >= 0 and history.cells.min() >= 0)
    tracker.cursor, tracker.history = cursor, history


def _read_rows(lines: bytes, tracker: Tracker) -> list[pl.DataFrame]:
    if not lines:
        return []
    too_deep, _ = survey_json(lines)
    require(lines.startswith(b"{") and not too_deep)
    try:
        return [pl.read_ndjson(lines, schema=tracker.schema())]
    except pl.exceptions.PolarsError:
        raise Damaged from None


def from_bytes(content: bytes, settings: Settings) -> tuple[Tracker, list[pl.DataFrame]]:
    """The tracker, and the rows that no one has been given yet."""
    tracker = Tracker(settings)
    with unpacked(content, _KIND) as fields:
        for name, value in _counted_with(settings).items():
            if fields["settings"][name] != value:
                raise InputError(
                    f"It was counted with another --{name}. Give the same as before, or name a "
                    "new state file."
                )
        _read_numbers(fields, tracker)
        window = tracker.window = OpenWindow(tracker.cursor.window)
        window.repeats = like(fields["repeats"], 0)
        window.samples = {
            int(ticket): like(text, "").encode().decode() for ticket, text in fields["samples"]
        }
        window.texts = HyperLogLog.from_bytes(fields["sketch.texts"].tobytes())
        window.sources = HyperLogLog.from_bytes(fields["sketch.sources"].tobytes())
        stored = (fields[f"sketch.{name}"].tobytes() for name in ("newer", "older"))
        tracker.memories = [BloomFilter.from_bytes(memory) for memory in stored]
        require(all(memory.settings == new_memory().settings for memory in tracker.memories))
        require(0 <= like(fields["floor"], 0) <= window.texts.total <= tracker.cursor.texts < 2**61)
        tracker.pool = _read_pool(fields)
        tracker.tally.load(_read_entries(fields, tracker.pool, window.texts.total), fields["floor"])
        return tracker, _read_rows(fields["rows"].tobytes(), tracker)


class StateFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._saved_at = -math.inf
        self._cost = 0.0
        self._saved: Cursor | None = None

    def load(self, settings: Settings) -> tuple[Tracker, list[pl.DataFrame]]:
        if not self._path.exists() or not self._path.stat().st_size:
            return Tracker(settings), []
        try:
            return from_bytes(self._path.read_bytes(), settings)
        except InputError as error:
            raise InputError(f"Cannot resume from {self._path}. {error}") from None

    def save(self, tracker: Tracker, undelivered: list[pl.DataFrame]) -> None:
        start = time.monotonic()
        with staged(self._path) as draft, draft.open("wb") as file:
            file.write(to_bytes(tracker, undelivered))
            file.flush()
            os.fsync(file.fileno())
        self._saved, self._saved_at = tracker.cursor, time.monotonic()
        self._cost = self._saved_at - start

    def is_due(self, cursor: Cursor, *, idle: bool) -> bool:
        """Saving takes at most a tenth of a busy run, and follows soon after a window closes."""
        if cursor == self._saved:
            return False
        waited = time.monotonic() - self._saved_at
        if self._saved and cursor.window != self._saved.window:
            return idle or waited > _WORK_PER_SAVE * self._cost
        return waited > max(_SAVE_EVERY, _WORK_PER_SAVE * self._cost)


@contextmanager
def open_state(path: Path) -> Iterator[StateFile]:
    from filelock import FileLock, Timeout

    path = path.resolve()
    lock = FileLock(path.with_name(f".{path.name}.lock"), blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"Another run is using {path}. Stop it, or name another file.") from None
    try:
        yield StateFile(path)
    finally:
        lock.release()
