"""How far a stream has been counted, and how a later run finds that place again."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from retold.runtime.progress import note, warn
from retold.sketches.items import hash_column
from retold.tables.values import count_rows

NO_WINDOW = -(2**62)
HEAD_ROWS = 8
_MODULUS = 2**63


@dataclass(frozen=True)
class Cursor:
    window: int = NO_WINDOW
    texts: int = 0
    # Of this input alone: the rows taken, the sum of their hashes, and the first few hashes.
    rows: int = 0
    checksum: int = 0
    head: list[int] = field(default_factory=list)

    def after(self, rows: pl.DataFrame) -> Cursor:
        hashes = hash_column(rows["text"], 0)
        if "time" in rows.columns:
            hashes += hash_column(rows["time"].dt.epoch().fill_null(0), 0)
        return replace(
            self,
            rows=self.rows + rows.height,
            checksum=(self.checksum + int(hashes.sum())) % _MODULUS,
            head=self.head + (hashes[: HEAD_ROWS - len(self.head)] >> np.uint64(1)).tolist(),
        )


class Replay:
    """Skips the rows that a saved cursor has counted, if the input starts as it did then."""

    def __init__(self, saved: Cursor, *, live: bool) -> None:
        self._saved, self._live = saved, live
        self._skipped = Cursor()

    def begin(self, rows: pl.DataFrame) -> Cursor:
        """The cursor to go on from, given the input's first rows."""
        head = Cursor().after(rows.head(HEAD_ROWS)).head
        # Plain lines from a pipe may well start alike by chance.
        knowable = self._saved.rows and (not self._live or "time" in rows.columns)
        if knowable and all(a == b for a, b in zip(head, self._saved.head, strict=False)):
            note(f"Resuming after the {count_rows(self._saved.rows)} counted before.")
        else:
            self._saved = Cursor(self._saved.window, self._saved.texts)
        return self._saved

    def new_among(self, rows: pl.DataFrame) -> pl.DataFrame:
        if not (due := self._saved.rows - self._skipped.rows):
            return rows
        self._skipped = self._skipped.after(rows.head(due))
        if rows.height >= due:
            self._check()
        return rows.slice(due)

    def _check(self) -> None:
        if self._skipped.checksum != self._saved.checksum:
            warn(
                f"Skipped {count_rows(self._skipped.rows)} as counted before, but the input has "
                "changed since. To count them all, name a new state file."
            )

    def finish(self) -> None:
        if 0 < self._skipped.rows < self._saved.rows:
            self._check()
