"""Cut one list of timed edges into a snapshot for each period."""

import re
from functools import partial

import polars as pl

from retold.drift.reading import Reader
from retold.drift.series import Entry
from retold.runtime.errors import InputError
from retold.runtime.progress import warn
from retold.tables.networks import Network
from retold.tables.values import count_rows

MOST_PERIODS = 10_000
_NAME_FORMATS = {
    "s": "%Y-%m-%d %H:%M:%S",
    **dict.fromkeys(["m", "h"], "%Y-%m-%d %H:%M"),
    **dict.fromkeys(["d", "w"], "%Y-%m-%d"),
    **dict.fromkeys(["mo", "q"], "%Y-%m"),
    "y": "%Y",
}
_PERIOD = re.compile(rf"[1-9]\d{{0,3}}({'|'.join(_NAME_FORMATS)})")


def check_period(every: str) -> str:
    """Give its unit."""
    if not (match := _PERIOD.fullmatch(every)):
        raise InputError(
            f"--every {every[:40]!r} is not a period. Give a number and one of "
            f"{', '.join(_NAME_FORMATS)}, as in 1d or 1mo."
        )
    return match[1]


def split_periods(edges: pl.DataFrame, every: str, reader: Reader, *, gaps: bool) -> list[Entry]:
    """Edges have parsed times. With gaps, a period that has no edge is an empty snapshot."""
    unit = check_period(every)
    if undated := edges["time"].null_count():
        warn(f"Left out {count_rows(undated)} with no time.")
    if undated == edges.height:
        raise InputError("No edge has a time. Name their column with --time.")
    edges = edges.drop_nulls("time").with_columns(pl.col("time").dt.truncate(every))
    starts = edges["time"].unique().sort()
    if gaps:  # One more than the limit is enough to know, and a range costs what it holds.
        steps = pl.int_range(MOST_PERIODS + 1, eager=True) * int(every.removesuffix(unit))
        steps = steps.cast(pl.String) + unit
        every_start = pl.select(pl.lit(starts.first()).dt.offset_by(pl.lit(steps))).to_series()
        starts = (
            pl.concat([starts, every_start.filter(every_start < starts.last())]).unique().sort()
        )
    if starts.len() > MOST_PERIODS:
        raise InputError(
            f"The edges span over {MOST_PERIODS:,} periods of {every}. Choose a longer --every, "
            "or fewer edges with --where."
        )
    parts = edges.partition_by("time", as_dict=True, include_key=False)
    entries = []
    for start, name in zip(starts, starts.dt.strftime(_NAME_FORMATS[unit]), strict=True):
        part = parts.get((start,), edges.clear())
        entries.append(Entry(name, partial(reader.build, Network(part)), f"{part.height} {name}"))
    return entries


def period_bounds(names: pl.Series, every: str) -> pl.DataFrame:
    """The `start` and `end` of each named period, as the first and last second that it holds."""
    rest = pl.lit("0000-01-01 00:00:00").str.slice(pl.col(names.name).str.len_chars())
    start = (pl.col(names.name) + rest).str.to_datetime(_NAME_FORMATS["s"], time_unit="us")
    bounds = names.to_frame().select(start=start, end=start.dt.offset_by(every).dt.offset_by("-1s"))
    return bounds.select(pl.all().dt.strftime(_NAME_FORMATS["s"]))
