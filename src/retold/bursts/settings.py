"""What is counted, and in which windows."""

import re
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

import polars as pl

from retold.bursts.counting import KINDS
from retold.runtime.errors import InputError, require_choice, require_range
from retold.tables.times import TIME

ORDERS = ("rise", "lift", "count")
# Four times as many entries, and the keys of one more short text, fill a table of 2**18.
COUNTERS = 60_000

_SECONDS = {"seconds": 1, "secs": 1, "minutes": 60, "mins": 60, "hours": 3600, "hrs": 3600}
_SECONDS |= {"days": 86_400, "weeks": 604_800}
_WEEK = 604_800 * 10**6
_FIRST_MONDAY = 4 * 86_400 * 10**6
_LONGEST = 10**16


class Window(NamedTuple):
    """Windows of `size` microseconds or texts, or one window for all. They are numbered."""

    unit: str
    size: int

    @property
    def origin(self) -> int:
        return _FIRST_MONDAY if self.unit == "time" and self.size % _WEEK == 0 else 0

    def labels(self, numbers: pl.Series) -> pl.Series:
        if self.unit == "all":
            return pl.repeat("all", len(numbers), dtype=pl.String, eager=True)
        starts = numbers * self.size + self.origin
        return starts.cast(TIME) if self.unit == "time" else starts


ALL = Window("all", _LONGEST)


def parse_window(window: str | int | timedelta) -> Window:
    text = f"{window.total_seconds():f}s" if isinstance(window, timedelta) else str(window)
    text = re.sub(r"[\s_]|,(?=\d{3}\b)", "", text).lower()
    if text == "all":
        return ALL
    if found := re.fullmatch(r"(\d{1,16})|(\d{1,16}(?:\.\d+)?)([a-z]+)", text):
        units = [size for name, size in _SECONDS.items() if name.startswith(found[3] or "-")]
        size = int(found[1] or 0) or (round(float(found[2]) * units[0] * 1e6) if units else 0)
        if 0 < size < _LONGEST:
            return Window("time" if units else "texts", size)
    raise InputError(
        f"The window {str(window)[:40]!r} is not understood. Give a length such as 30s, 15m, 1h, "
        "7d or 2w, a number of texts such as 10000, or all."
    )


@dataclass(frozen=True)
class Settings:
    window: Window
    of: str
    by: str
    top: int
    exact: bool
    counters: int
    seed: int

    def __post_init__(self) -> None:
        require_choice("--of", self.of, KINDS)
        require_choice("--by", self.by, ORDERS)
        require_range("--counters", self.counters, 10, 10**7)
        require_range("--top", self.top, 1, 10**9 if self.exact else self.counters)
        require_range("--seed", self.seed, 0, 2**62)


def settings_for(
    window: str | int | timedelta,
    of: str,
    by: str | None,
    top: int,
    exact: bool,
    counters: int,
    seed: int,
) -> Settings:
    length = parse_window(window)
    order = by or ("count" if exact or length == ALL else "rise")
    return Settings(length, of, order, top, exact, counters, seed)
