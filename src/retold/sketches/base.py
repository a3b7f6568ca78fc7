"""The verbs that all sketches share."""

from abc import ABC, abstractmethod
from threading import Lock
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import polars as pl

from retold.runtime.arrays import Array, Hashes
from retold.runtime.errors import InputError, require_range
from retold.sketches.items import Items, as_column, as_item, map_hashes, with_repeats
from retold.sketches.packing import like, pack, require, unpacked

MAX_COUNT = 2**63 - 1
MAX_BYTES = 4 * 2**30
# A normal estimate is within this many standard errors 99 times in 100.
DEVIATIONS = 2.576

_PENDING = 4096


class Estimate(NamedTuple):
    """An answer, and the range that the truth is in."""

    value: float
    low: float
    high: float


def fraction(name: str, value: float, least: float = 1e-15) -> float:
    if not least <= value < 1:
        raise InputError(f"{name} must be at least {least} and under 1, not {value}.")
    return float(value)


def whole(name: str, value: float, low: int, high: int = 2**62) -> int:
    require_range(name, value, low, high)
    if value != int(value):
        raise InputError(f"{name} must be a whole number, not {value}.")
    return int(value)


def zeros(size: int, dtype: type) -> Array:
    if (needed := size * np.dtype(dtype).itemsize) > MAX_BYTES:
        raise InputError(
            f"This sketch would take {needed / 2**30:,.1f} GB, and the limit is "
            f"{MAX_BYTES // 2**30}. Allow a larger error."
        )
    return np.zeros(size, dtype)


class Stored(ABC):
    """A sketch is its constructor's settings and the attributes that _STATE names."""

    _STATE: ClassVar[tuple[str, ...]]

    def __init__(self, **settings: Any) -> None:
        self.settings = settings

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.settings.items())
        return f"{type(self).__name__}({settings})"

    @abstractmethod
    def _settle(self) -> None:
        """Take in what `add` has held back."""

    def _is_sound(self) -> bool:
        return True

    def to_bytes(self) -> bytes:
        self._settle()
        state = {name.lstrip("_"): getattr(self, name) for name in self._STATE}
        return pack(type(self).__name__, {"settings": self.settings, **state})

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        with unpacked(bytes(content), cls.__name__) as fields:
            sketch = cls(**fields["settings"])
            for name in cls._STATE:
                setattr(sketch, name, like(fields[name.lstrip("_")], getattr(sketch, name)))
            require(sketch._is_sound())
            return sketch

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_bytes, (self.to_bytes(),)

    def copy(self) -> Self:
        return self.from_bytes(self.to_bytes())


class Sketch(Stored):
    """A summary of a stream of items, which may be merged with another like it."""

    def __init__(self, *, seed: int, **settings: Any) -> None:
        self._seed = whole("seed", seed, 0)
        super().__init__(**settings, seed=self._seed)
        self._total = 0
        self._pending: list[Any] = []
        self._pending_type: type = str

    @abstractmethod
    def _take(self, column: pl.Series) -> None: ...

    @abstractmethod
    def _merge(self, other: Self) -> None: ...

    @property
    def total(self) -> int:
        """How many items have been added, with repeats."""
        return self._total + len(self._pending)

    def add(self, item: object) -> None:
        if type(item) is not str or not item.isascii():
            item = as_item(item)
        # A kernel call costs as much as a hundred items, so they wait for a batch or a question.
        if type(item) is not self._pending_type or len(self._pending) >= _PENDING:
            self._settle()
            self._pending_type = type(item)
        self._pending.append(item)

    def _settle(self) -> None:
        if pending := self._pending:
            self._pending = []
            self.update(pl.Series(pending, dtype=pl.Int128 if self._pending_type is int else None))

    def _room_for(self, more: int) -> int:
        if self.total + more > MAX_COUNT:
            raise InputError("A sketch counts at most 2**63 - 1 items. Start another.")
        return self.total + more

    def update(self, items: Items) -> Self:
        """Add a list, or an Arrow, Polars, pandas or NumPy column."""
        column = as_column(with_repeats(items))
        self._settle()
        total = self._room_for(len(column))
        self._take(column)
        self._total = total
        return self

    def _require_alike(self, other: Self) -> None:
        if type(other) is not type(self) or other.settings != self.settings:
            raise InputError(f"{self!r} and {other!r:.200} differ. Make both with one setting.")
        self._settle()
        other._settle()

    def merge(self, other: Self) -> Self:
        """Take in what another sketch has seen. It is left as it was."""
        self._require_alike(other)
        total = self._room_for(other.total)
        self._merge(other)
        self._total = total
        return self

    def _is_sound(self) -> bool:
        return self._total >= 0


class HashSketch(Sketch):
    """A sketch that needs only its items' hashes, in any order."""

    @abstractmethod
    def _absorb(self, hashes: Hashes) -> None: ...

    def _take(self, column: pl.Series) -> None:
        lock = Lock()

        def absorb(hashes: Hashes) -> None:
            with lock:
                self._absorb(hashes)

        map_hashes(absorb, column, self._seed)

    def update_hashes(self, hashes: Hashes) -> None:
        """Add items by well-mixed 64-bit hashes of your own."""
        total = self._room_for(hashes.size) - len(self._pending)
        self._absorb(hashes)
        self._total = total
