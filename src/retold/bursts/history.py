"""How common each key and word was in earlier windows: a Count-Min sketch that fades."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from retold.runtime.arrays import Array, Floats, Hashes, Ints
from retold.runtime.jit import bare_kernel, inline
from retold.runtime.prefetch import prefetch

HALF_LIFE = 24
_CELL_BITS = 21
_PROBES = 4
_AHEAD = 16
_HEAVIEST = 2.0**40


@inline
def _cell(key: Any, probe: int) -> np.uint64:
    """All of a key's cells are among sixteen neighbours, to cost one trip to memory."""
    block = key >> np.uint64(64 - _CELL_BITS + 4) << np.uint64(4)
    return np.uint64(block + np.uint64(4 * probe) + (key >> np.uint64(2 * probe) & np.uint64(3)))


@inline
def _fetch(cells: Array, key: Any) -> None:
    # The array need not start on a cache line, so a block may lie across two.
    prefetch(cells, np.int64(_cell(key, 0)))
    prefetch(cells, np.int64(_cell(key, _PROBES - 1)))


@inline
def _least(cells: Array, key: Any) -> Any:
    least = cells[_cell(key, 0)]
    for probe in range(1, _PROBES):
        least = min(least, cells[_cell(key, probe)])
    return least


@bare_kernel
def _look_up(cells: Array, keys: Hashes, out: Floats) -> None:
    for at in range(keys.size):
        _fetch(cells, keys[min(at + _AHEAD, keys.size - 1)])
        out[at] = _least(cells, keys[at])


@bare_kernel
def _second_rarest(cells: Array, entries: Array, ids: Ints, words: Hashes, out: Floats) -> None:
    for at in range(ids.size):
        phrase = entries[np.uint64(ids[at])]
        rarest = second = np.inf
        for place in range(phrase["first"], phrase["last"] + 1):
            count = _least(cells, words[np.uint64(place)])
            rarest, second = min(rarest, count), min(second, max(rarest, count))
        out[at] = second


@inline
def _raise(cells: Array, key: Any, amount: float) -> None:
    # Raising cells only as far as this key needs keeps the others' counts closer.
    raised = _least(cells, key) + np.float32(amount)
    for probe in range(_PROBES):
        cells[_cell(key, probe)] = max(cells[_cell(key, probe)], raised)


@bare_kernel
def _record(cells: Array, entries: Array, weight: float) -> None:
    for at in range(entries.size):
        _fetch(cells, entries[min(at + _AHEAD, entries.size - 1)]["key"])
        _raise(cells, entries[at]["key"], weight * entries[at]["count"])


@bare_kernel
def _record_words(cells: Array, entries: Array, words: Hashes, weight: float) -> None:
    """A word is the second of two keys, one of two words and one of three."""
    for at in range(entries.size):
        _fetch(cells, words[np.uint64(entries[min(at + _AHEAD, entries.size - 1)]["at"] + 1)])
        _raise(cells, words[np.uint64(entries[at]["at"] + 1)], weight * entries[at]["count"] / 2)


@dataclass
class History:
    """Old windows fade because each new one weighs more."""

    cells: Array = field(default_factory=lambda: np.zeros(1 << _CELL_BITS, np.float32))
    weight: float = 1.0
    texts: float = 0.0
    uncounted: float = 0.0  # How often any key may have come without being counted.

    def expected(self, keys: Hashes, texts: int) -> Floats:
        """In how many of so many texts each key would be, at its earlier rate."""
        counts = np.empty(keys.size)
        _look_up(self.cells, keys, counts)
        return (counts + self.uncounted) * (texts / self.texts)

    def familiar(self, entries: Array, ids: Ints, words: Hashes, texts: int) -> Floats:
        """In how many of so many texts the second rarest word of each phrase would be."""
        counts = np.empty(ids.size)
        _second_rarest(self.cells, entries, ids, words, counts)
        return counts * (texts / self.texts)

    def then(self, later: History, windows: int) -> History:
        """Merge with the history of so many windows that followed."""
        old, new = 2 ** (-windows / HALF_LIFE) / self.weight, 1 / later.weight
        return History(
            self.cells * np.float32(old) + later.cells * np.float32(new),
            1.0,
            self.texts * old + later.texts * new,
            self.uncounted * old + later.uncounted * new,
        )

    def record_words(self, phrases: Array, words: Hashes) -> None:
        _record_words(self.cells, phrases, words, self.weight)

    def record(self, entries: Array, texts: int, floor: int) -> None:
        _record(self.cells, entries, self.weight)
        self.texts += self.weight * texts
        self.uncounted += self.weight * floor
        self.weight *= 2 ** (1 / HALF_LIFE)
        if self.weight > _HEAVIEST:
            self.cells /= _HEAVIEST
            self.texts /= _HEAVIEST
            self.uncounted /= _HEAVIEST
            self.weight /= _HEAVIEST
