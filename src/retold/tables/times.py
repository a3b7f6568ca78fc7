"""Times as intervals: a start, and a precision that says how wide."""

from datetime import datetime
from typing import NamedTuple

import polars as pl

from retold.runtime.errors import InputError
from retold.runtime.progress import note, warn
from retold.tables.dates import COMPACT, parse_written
from retold.tables.values import as_text, count_rows, first_marked

TIME = pl.Datetime("us", "UTC")
_WIDTHS = {
    "year": "1y",
    "month": "1mo",
    "day": "1d",
    "minute": "1m",
    "second": "1s",
    "millisecond": "1ms",
    "microsecond": "1us",
}
PRECISIONS = list(_WIDTHS)
CLOCK_UNITS = PRECISIONS[3:]
_NAIVE = pl.Datetime("us")
_PLAIN_ISO = r"(?-u)^\d{4}-\d\d-\d\d[T ]([01]\d|2[0-3]):\d\d:[0-5]\d(\.0+)?(Z|\+00:?00)?$"
# What Go, .NET and MySQL write for no time. In the year 1, it would be first with everything.
_UNSET = r"^(0001-01-01[T ]00:00|0000-00-00).*"
_SERIAL_OF_1970 = 25569
# Past this share of unreadable times, the column is misunderstood, not just dirty.
_TOLERATED = 0.1
# Midnights are padding if they outnumber the commonest other time of day by this much.
_PADDING_RATIO = 4


def time_end(time: str = "time", precision: str = "time_precision") -> pl.Expr:
    """The exclusive end of each interval. A precedes B only if A's end is at most B's time."""
    return pl.col(time).dt.offset_by(
        pl.col(precision).replace_strict(_WIDTHS, default=None, return_dtype=pl.String)
    )


def format_time(time: str = "time", precision: str = "time_precision") -> pl.Expr:
    """Each time as text, with no more digits than are known."""
    lengths = dict(zip(_WIDTHS, (4, 7, 10, 16, 19, 23, 26), strict=True))
    length = pl.col(precision).replace_strict(lengths, default=19, return_dtype=pl.UInt8)
    # A day that starts at a local midnight is named for the UTC day that it mostly covers.
    shown = (
        pl.when(pl.col(precision) == "day").then(pl.col(time).dt.offset_by("12h")).otherwise(time)
    )
    return shown.dt.strftime("%Y-%m-%d %H:%M:%S%.6f").str.head(length).alias(time)


def _from_instants(times: pl.Series) -> pl.DataFrame:
    return pl.select(
        local=times.dt.replace_time_zone(None).cast(_NAIVE),
        utc=times.dt.epoch("us").cast(_NAIVE),
        precision=pl.lit(None, pl.String),
    )


def _from_counts(numbers: pl.Series) -> pl.DataFrame:
    """Spreadsheet day numbers, or seconds to nanoseconds since 1970, told apart by size."""
    if numbers.is_between(3000, 80_000).all():
        note(f"Read the numbers in {numbers.name!r} as spreadsheet dates.")
        micros = ((numbers - _SERIAL_OF_1970) * 86_400).round() * 1e6
    else:
        size = numbers.abs()
        scale = (
            pl.when(size < 1e11)
            .then(1e6)
            .when(size < 1e14)
            .then(1e3)
            .when(size < 1e17)
            .then(1.0)
            .otherwise(1e-3)
        )
        # Among recent times, 0 stands for none. Taken as 1970, it would be first with everything.
        known = (numbers != 0) | (not (size > 1e8).any())
        micros = pl.select(pl.when(known & (size < 1e19)).then(scale * numbers)).to_series()
    return _from_instants(micros.round().cast(pl.Int64, strict=False).cast(_NAIVE))


def _from_text(text: pl.Series, order: str | None) -> pl.DataFrame:
    """A time outside the years 1 to 9999 is none. Exports write such for a missing one."""
    times = _from_any_form(text, order)
    known = pl.col("utc").is_between(datetime.min, datetime.max)
    return times.select(pl.when(known).then(name) for name in times.columns)


def _from_any_form(text: pl.Series, order: str | None) -> pl.DataFrame:
    if text.str.contains(_PLAIN_ISO).all():  # The usual case, which needs none of the rest.
        clock = text.str.head(19).str.replace(" ", "T", literal=True)
        return _from_instants(clock.str.to_datetime("%Y-%m-%dT%H:%M:%S", strict=False))
    numbers = text.cast(pl.Float64, strict=False).fill_nan(None)
    small = numbers.filter(numbers.abs() < 1e5)
    is_year = (numbers == numbers.floor()) & numbers.is_between(1, 2999)
    if is_year.sum() == small.len() > 0:
        text = (
            numbers.cast(pl.Int64, strict=False)
            .cast(pl.String)
            .str.zfill(4)
            .zip_with(is_year.fill_null(False), text)
        )
        numbers = numbers.set(is_year, None)
    counted = numbers.is_not_null()
    digits = text.filter(counted)
    if digits.str.contains(r"^[12]\d{3}(0[1-9]|1[0-2])$").all():
        text = text.str.replace(r"^(\d{4})(\d\d)$", "$1-$2")
    if digits.str.contains(rf"{COMPACT}|^[12]\d{{3}}(0[1-9]|1[0-2])$").all():
        return parse_written(text, order)
    written, counts = parse_written(text.set(counted, None), order), _from_counts(numbers)
    return pl.DataFrame([a.zip_with(counted, b) for a, b in zip(counts, written, strict=True)])


def _at_start_of(unit: str, column: str = "utc") -> pl.Expr:
    return pl.col(column).dt.truncate(_WIDTHS[unit]) == pl.col(column)


def _is_timed() -> pl.Expr:
    stated = pl.col("precision")
    return pl.col("utc").is_not_null() & (stated.is_null() | (stated == "minute"))


def _is_midnight() -> pl.Expr:
    return _is_timed() & (_at_start_of("day") | _at_start_of("day", "local"))


def clock_readings(times: pl.DataFrame) -> pl.DataFrame:
    """The distinct times that have a clock, and whether each is at midnight."""
    return times.filter(_is_timed()).select("utc", midnight=_is_midnight()).unique()


def finest_unit(times: pl.DataFrame) -> str:
    return next(unit for unit in CLOCK_UNITS if times.select(_at_start_of(unit).all()).item())


class Grain(NamedTuple):
    """Exports pad a date to midnight and a minute to :00, so the column shows what is known."""

    padded: bool
    finest: str

    @staticmethod
    def of(midnights: int, commonest_other: int, finest: str) -> Grain:
        """The counts are of distinct times: at midnight, and at the commonest other clock time."""
        padded = not commonest_other or commonest_other * _PADDING_RATIO < midnights
        if padded and commonest_other:
            note(
                "Times at exactly midnight are too many to be chance, so they count as whole days."
            )
        return Grain(padded, finest)


def with_precision(times: pl.DataFrame, grain: Grain) -> pl.DataFrame:
    return times.select(
        time=pl.col("utc").dt.replace_time_zone("UTC"),
        time_precision=pl.when(_is_midnight() & grain.padded)
        .then(pl.lit("day"))
        .when(pl.col("utc").is_not_null())
        .then(pl.col("precision").fill_null(grain.finest)),
    )


class Unread(NamedTuple):
    """How many cells are filled, unread, and unread in spite of digits, with examples."""

    filled: int = 0
    unread: int = 0
    failed: int = 0
    first_unread: str = ""
    first_failed: str = ""

    @staticmethod
    def of(text: pl.Series, times: pl.DataFrame) -> Unread:
        unread = text.is_not_null() & times["utc"].is_null()
        if not unread.any():
            return Unread(text.count())
        # A word such as "unknown" plainly says that there is no time.
        failed = unread & text.str.contains(r"\d").fill_null(False)
        examples = (first_marked(text, marks) if marks.any() else "" for marks in (unread, failed))
        return Unread(text.count(), int(unread.sum()), int(failed.sum()), *examples)

    def report(self, name: str) -> None:
        if self.failed > _TOLERATED * self.filled:
            raise InputError(
                f"Column {name!r} has {self.first_failed}, which is not a known form of time. "
                "Write it like 2024-01-31 14:05, name another column with --time, or give "
                "--time '' to do without."
            )
        if self.unread:
            warn(
                f"Column {name!r} has no readable time in {count_rows(self.unread)}, such as "
                f"{self.first_unread}. They count as undated."
            )


def _filled(values: pl.Series) -> pl.Series:
    return as_text(as_text(values).str.strip_chars().str.replace(_UNSET, ""))


def read_instants(values: pl.Series, order: str | None) -> tuple[pl.DataFrame, Unread]:
    """Columns local, utc and precision, which is null where only the whole column can show it."""
    if values.dtype in (pl.Date, pl.Null):
        values = values.cast(_NAIVE)
    if values.dtype == pl.Datetime:
        return _from_instants(values), Unread()
    text = _filled(values)
    times = _from_text(text, order)
    return times, Unread.of(text, times)


def parse_times(values: pl.Series, order: str | None = None) -> pl.DataFrame:
    """Columns time and time_precision. A time without a zone is taken as UTC."""
    times, unread = read_instants(values, order)
    unread.report(values.name)
    readings = clock_readings(times)
    others = readings.filter(~pl.col("midnight"))["utc"].dt.time().unique_counts()
    commonest = int(others.to_numpy().max(initial=0))
    grain = Grain.of(int(readings["midnight"].sum()), commonest, finest_unit(times))
    return with_precision(times, grain)


def parse_instants(values: pl.Series, order: str | None = None) -> pl.Series:
    """Only the times, for a part of a stream: null, with no complaint, where one is unreadable."""
    if values.dtype == pl.Null:
        return values.cast(TIME)
    return _from_text(_filled(values), order)["utc"].cast(TIME)
