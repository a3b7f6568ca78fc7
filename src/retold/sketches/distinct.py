"""How many distinct items came: Flajolet-Martin, and its successor HyperLogLog."""

import math
from abc import abstractmethod
from typing import Self

import numpy as np

from retold.runtime.arrays import Bytes, Hashes
from retold.runtime.bits import trailing_zeros
from retold.runtime.jit import bare_kernel, inline, kernel
from retold.sketches.base import DEVIATIONS, Estimate, HashSketch, fraction, zeros

_LEAST_ERROR = 0.0002


@inline
def _place(value: np.uint64, precision: int) -> tuple[np.uint64, int]:
    """The high bits choose a register. The rest end in a run of zeros, which is the rank."""
    rest = np.uint64(64 - precision)
    return value >> rest, trailing_zeros(value | np.uint64(1) << rest)


@bare_kernel
def _mark_ranks(bitmaps: Hashes, precision: int, hashes: Hashes) -> None:
    for value in hashes:
        register, rank = _place(value, precision)
        bitmaps[register] |= np.uint64(1) << np.uint64(rank)


@bare_kernel
def _raise_ranks(registers: Bytes, precision: int, hashes: Hashes) -> None:
    for value in hashes:
        register, rank = _place(value, precision)
        registers[register] = max(registers[register], np.uint8(rank + 1))


@kernel
def _estimate(registers: Bytes) -> float:
    """Ertl's estimator (2017), which needs no table of corrections for small counts."""
    empty, inverse_sum = registers.size, 0.0
    groups = registers.view(np.uint64)
    for group in range(groups.size):
        for at in range(8 * group, 8 * group + (8 if groups[group] else 0)):
            used = registers[at] > 0
            empty -= used
            inverse_sum += used / (np.uint64(1) << np.uint64(registers[at] & 63))
    if empty == registers.size:
        return 0.0
    power = series = empty / registers.size
    weight = 1.0
    while power > 1e-18:
        power *= power
        series += power * weight
        weight *= 2
    return float(registers.size**2 / (2 * math.log(2) * (inverse_sum + registers.size * series)))


class _Distinct(HashSketch):
    _STATE = ("_total", "_registers")
    _REGISTER: type
    _SPREAD: float  # The relative standard error, times the root of the number of registers.

    def __init__(self, error: float = 0.01, *, seed: int = 0) -> None:
        """Count distinct items with a relative standard error of at most `error`."""
        error = fraction("error", error, _LEAST_ERROR)
        super().__init__(error=error, seed=seed)
        self._precision = max(6, math.ceil(2 * math.log2(self._SPREAD / error)))
        self._registers = zeros(1 << self._precision, self._REGISTER)

    @abstractmethod
    def _value(self) -> float: ...

    def count(self) -> Estimate:
        """The number of distinct items, with a range that holds 99 times in 100."""
        self._settle()
        value = self._value()
        margin = DEVIATIONS * self._SPREAD / math.sqrt(self._registers.size)
        low, high = math.floor(value / (1 + margin)), math.ceil(value / (1 - margin))
        return Estimate(*(min(count, self._total) for count in (round(value), low, high)))


class HyperLogLog(_Distinct):
    """Keeps each register's highest rank (Flajolet, Fusy, Gandouet and Meunier, 2007)."""

    _REGISTER = np.uint8
    _SPREAD = 1.04

    def _absorb(self, hashes: Hashes) -> None:
        _raise_ranks(self._registers, self._precision, hashes)

    def _merge(self, other: Self) -> None:
        np.maximum(self._registers, other._registers, out=self._registers)

    def _value(self) -> float:
        return _estimate(self._registers)


class FlajoletMartin(_Distinct):
    """Keeps every rank that each register has seen (Flajolet and Martin, 1985)."""

    _REGISTER = np.uint64
    _SPREAD = 0.78

    def _absorb(self, hashes: Hashes) -> None:
        _mark_ranks(self._registers, self._precision, hashes)

    def _merge(self, other: Self) -> None:
        self._registers |= other._registers

    def _value(self) -> float:
        """The likeliest count. The paper's own formula is far too high for small ones."""
        size, ranks = self._registers.size, range(64 - self._precision)
        marked = np.array([np.count_nonzero(self._registers & np.uint64(1 << r)) for r in ranks])
        chances = 0.5 ** (np.array(ranks) + 1) / size
        low, high = 0.25, 2.0**64
        for _ in range(50):
            count = math.sqrt(low * high)
            slopes = chances * (marked / -np.expm1(-count * chances) - size)
            low, high = (count, high) if slopes.sum() > 0 else (low, count)
        return low if marked.any() else 0.0
