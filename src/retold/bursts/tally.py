"""The open window's counters, which stay few by dropping the rare ones as Misra-Gries does."""

from typing import NamedTuple

import numpy as np

from retold.bursts.counting import ENTRY, KINDS, PHRASES, Table, count_texts, keep_entries
from retold.bursts.history import History
from retold.bursts.overlaps import pick_phrases
from retold.bursts.pool import Pool
from retold.bursts.settings import Settings
from retold.runtime.arrays import Array, Floats, Hashes, Ints, Rows
from retold.runtime.errors import InputError

_FEWEST = 1 << 12
_MOST = 1 << 28
_SLOTS_PER_ENTRY = 4
# One text pasted many times is less of a trend than a phrase that many texts take up.
_COPY_WEIGHT = 0.25
# Everyday words meet in new ways all the time, so their phrases must rise up to this much further.
_STALEST = 4


class Top(NamedTuple):
    entries: Array
    lifts: Floats


class Tally:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._kind = KINDS.index(settings.of)
        self._limit = 2 * _MOST if settings.exact else 4 * settings.counters
        self._entries = np.empty(0, ENTRY)
        self.load(self._entries, 0)

    @property
    def entries(self) -> Array:
        return self._entries[: self._size]

    def load(self, entries: Array, floor: int, room: int = 0) -> None:
        """Hold these entries less those under the floor, in a table no larger than it need be."""
        capacity = 1 << (max(entries.size, room, _FEWEST) - 1).bit_length()
        if capacity > _MOST:
            raise InputError("There are too many terms to count exactly. Leave out --exact.")
        if capacity != self._entries.size:
            self._entries = np.empty(capacity, ENTRY)
            self._slots = np.empty(_SLOTS_PER_ENTRY * capacity, np.int32)
            self._table = Table(self._entries, self._slots, np.empty((capacity, 2), np.int32))
        if entries.base is not self._entries:
            self._entries[: entries.size] = entries
        self._slots.fill(-1)
        self.floor = floor
        self._size = keep_entries(self._entries, self._slots, entries.size, floor)

    def retire(self, history: History, pool: Pool, texts: int) -> None:
        """Move the counts into the history, and start again."""
        if self._kind == PHRASES:
            history.record_words(self.entries, pool.hashes)
        history.record(self.entries, texts, self.floor)
        self.load(self._entries[:0], 0, min(self._entries.size, 2 * self._size))

    def count(self, offsets: Ints, words: Hashes, serial: int) -> None:
        while offsets.size > 1:
            texts, floor = Rows(offsets, words), self.floor
            self._size, done, needed = count_texts(
                self._table, self._size, floor, self._limit, self._kind, texts, serial
            )
            offsets, serial = offsets[done:], serial + done
            if offsets.size > 1:
                if self._size >= self._limit:
                    ceilings = self.entries["count"] + self.entries["error"]
                    ceilings.partition(cut := self._size - self._settings.counters - 1)
                    floor = int(ceilings[cut])
                self.load(self.entries, floor, max(needed, self._entries.size))

    def _top_from(self, least: int, pool: Pool, history: History, texts: int) -> Top:
        entries = self.entries
        ids = np.flatnonzero(entries["count"] >= least)
        scores = counts = entries["count"][ids]
        if history.texts:
            lifts = (counts + 1) / (history.expected(entries["key"][ids], texts) + 1)
            if self._settings.by == "lift":
                scores = lifts
            elif self._settings.by == "rise":
                scores = lifts * (1 - (1 - _COPY_WEIGHT) * entries["copies"][ids] / (counts + 1))
                if self._kind == PHRASES:
                    familiar = history.familiar(entries, ids, pool.hashes, texts)
                    scores *= (counts + 1 + familiar) / (counts + 1 + _STALEST * familiar)
        else:
            lifts = np.full(ids.size, np.nan)
        order = np.argsort(-scores, kind="stable")
        if self._kind == PHRASES:
            picked = np.empty(min(self._settings.top, ids.size), np.int64)
            marks = np.zeros(entries.size, np.uint8)
            rows = pick_phrases(self._entries, self._slots, pool.hashes, ids[order], marks, picked)
            order = order[picked[:rows]]
        order = order[: self._settings.top]
        return Top(entries[ids[order]], lifts[order])

    def top(self, pool: Pool, history: History, texts: int) -> Top:
        """What came once is shown only to fill a ranking by count, or an empty window."""
        top = self._top_from(2, pool, history, texts)
        if top.entries.size < (self._settings.top if self._settings.by == "count" else 1):
            return self._top_from(1, pool, history, texts)
        return top
