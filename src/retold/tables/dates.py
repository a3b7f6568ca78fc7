"""Dates and clock times, as people write them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import polars as pl

from retold.runtime.errors import InputError, require_choice
from retold.runtime.progress import note
from retold.tables.months import MONTHS, in_english

DATE_ORDERS = ("dmy", "mdy")
# Hours east of UTC: the names that e-mail allows, and a few more that have one meaning.
_ZONES = {
    **dict.fromkeys(["z", "ut", "utc", "gmt"], 0),
    "edt": -4,
    "est": -5,
    "cdt": -5,
    "cst": -6,
    "mdt": -6,
    "mst": -7,
    "pdt": -7,
    "pst": -8,
    "akdt": -8,
    "akst": -9,
    "hst": -10,
    "bst": 1,
    "cet": 1,
    "cest": 2,
    "eet": 2,
    "eest": 3,
    "msk": 3,
    "hkt": 8,
    "sgt": 8,
    "jst": 9,
    "kst": 9,
    "aest": 10,
    "aedt": 11,
    "nzst": 12,
    "nzdt": 13,
}
_CLOCK = (
    r"(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d)(?:[.,](?<fraction>\d+))?)?"
    rf" ?(?:(?<half>[ap])\.?m\b\.?)? ?(?:(?<zone>{'|'.join(_ZONES)})\b)?"
    r" ?(?:(?<east>[+-]\d\d?):?(?<east_minutes>\d\d)?\b)?"
)
_FILLER = r"\b(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|at|of|the)\b"
# A zone's name, after its offset.
_REMARK = r"\(.*\)|\[[a-z]+/.*\]"
_MONTH = rf"(?<month>{'|'.join(MONTHS)})[a-z]*"
_DAY = r"(?<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?<year>\d{4}|\d\d)"
_DATES = [
    r"(?<year>\d{4})(?: (?<month>\d\d?)(?: (?<day>\d\d?))?)?",
    r"(?<first>\d\d?) (?<other>\d\d?) " + _YEAR,
    f"{_DAY} ?{_MONTH} ?{_YEAR}",
    f"{_MONTH} {_DAY} {_YEAR}",
    rf"{_MONTH} (?<year>\d{{4}})",
    rf"(?<year>\d{{4}}) {_MONTH}(?: {_DAY})?",
    r"(?<month>\d\d?) (?<year>\d{4})",
]
_DATE_FIELDS = dict.fromkeys(["year", "month", "day", "first", "other"], pl.String)
COMPACT = r"^([12]\d{3})(0[1-9]|1[0-2])([0-3]\d)(?:t?([0-2]\d)([0-5]\d)([0-5]\d)?)?(z|[+-]\d{4})?$"


def check_date_order(order: str | None) -> None:
    if order is not None:
        require_choice("date order", order, DATE_ORDERS)


def _number(name: str) -> pl.Expr:
    return pl.col(name).cast(pl.Int64, strict=False)


def _date_fields(dates: pl.Series) -> pl.DataFrame:
    """The fields of the first pattern that each date fits."""
    pending = dates.unique().drop_nulls().to_frame("date")
    found = [pl.DataFrame(schema={"date": pl.String, **_DATE_FIELDS})]
    bare = pending["date"].str.replace_all(r"(\d)t$", "$1").str.replace_all(_REMARK, " ")
    words = in_english(bare).str.replace_all(_FILLER, " ").str.replace_all(r"[\s,./·|\[\]-]+", " ")
    pending = pending.with_columns(words=words.str.strip_chars())
    for pattern in _DATES:
        if pending.is_empty():
            break
        fields = pending.select("date", pl.col("words").str.extract_groups(f"^{pattern}$"))
        fields = fields.unnest("words")
        found.append(fields.drop_nulls("year"))
        pending = pending.filter(fields["year"].is_null())
    return pl.concat(found, how="diagonal")


@dataclass
class DateHabit:
    """The order of day and month in the last file that showed it."""

    order: str | None = None


_habit: ContextVar[DateHabit | None] = ContextVar("habit", default=None)


@contextmanager
def keeping_habit(order: str | None) -> Iterator[DateHabit]:
    """Read files as one series, so that each settles the unclear dates of those after it."""
    habit = DateHabit(order)
    with _habit.set(habit):
        yield habit


def _is_day_first(dates: pl.DataFrame, name: str, order: str | None) -> bool:
    """Settle dates such as 01/02/2024, by the option or by the other dates of the column."""
    if order is not None:
        return order == "dmy"
    first, other = _number("first"), _number("other")
    day_first, month_first = dates.filter(first > 12), dates.filter(other > 12)
    unclear = dates.filter(first != other)
    habit = _habit.get() or DateHabit()
    if day_first.is_empty() != month_first.is_empty():
        habit.order = "dmy" if month_first.is_empty() else "mdy"
        return month_first.is_empty()
    if unclear.is_empty():
        return month_first.is_empty()
    if month_first.is_empty() and unclear["date"].str.contains(r"\d\.\d+\.").all():
        return True  # Where dates are written with dots, the day comes first.
    if month_first.is_empty() and habit.order is not None:
        note(f"Reading the dates in {name!r} as {habit.order}, like those before them.")
        return habit.order == "dmy"
    example = str(unclear["date"].min()).strip()
    raise InputError(
        f"In column {name!r}, day and month cannot be told apart in {example!r}. "
        "Give --date-order dmy or --date-order mdy."
    )


def _calendar(dates: pl.Series, name: str, order: str | None) -> pl.DataFrame:
    """For each distinct date, its first midnight and its precision."""
    fields = _date_fields(dates)
    if (fields["year"].str.len_bytes() == 2).any():
        note(f"Years of two digits in {name!r} were read as 1969 to 2068.")
    day, month = ("first", "other") if _is_day_first(fields, name, order) else ("other", "first")
    named_month = pl.col("month").replace_strict(MONTHS, range(1, 13), default=None)
    fields = fields.with_columns(
        day=pl.coalesce(_number("day"), _number(day)),
        month=pl.coalesce(named_month, _number("month"), _number(month)),
        year=pl.when(pl.col("year").str.len_bytes() == 2)
        .then((_number("year") + 31) % 100 + 1969)
        .otherwise(_number("year")),
    )
    first_day = pl.format(
        "{}-{}-{}",
        pl.col("year").cast(pl.String).str.zfill(4),
        pl.col("month").fill_null(1),
        pl.col("day").fill_null(1),
    )
    return fields.select(
        "date",
        midnight=first_day.str.to_date("%Y-%m-%d", strict=False).cast(pl.Datetime("us")),
        precision=pl.when(pl.col("month").is_null())
        .then(pl.lit("year"))
        .when(pl.col("day").is_null())
        .then(pl.lit("month"))
        .otherwise(pl.lit("day")),
    )


def _clock(clocks: pl.Series) -> pl.DataFrame:
    """For each distinct clock time, how long after midnight it is, and how far east of UTC."""
    fields = clocks.unique().drop_nulls().to_frame("clock")
    fields = fields.with_columns(f=pl.col("clock").str.extract_groups(_CLOCK)).unnest("f")
    hour, minute, second = _number("hour"), _number("minute"), _number("second").fill_null(0)
    half = pl.col("half")
    valid = (
        (hour <= pl.when(half.is_null()).then(24).otherwise(12)) & (minute < 60) & (second <= 60)
    )
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    fraction = pl.col("fraction").str.pad_end(6, "0").str.head(6).cast(pl.Int64, strict=False)
    sign = pl.when(pl.col("east").str.starts_with("-")).then(-1).otherwise(1)
    east = pl.coalesce(
        _number("east") * 60 + sign * _number("east_minutes").fill_null(0),
        pl.col("zone").replace_strict(_ZONES, default=0, return_dtype=pl.Int64) * 60,
        0,
    )
    return fields.filter(valid).select(
        "clock",
        elapsed=pl.duration(
            hours=hour, minutes=minute, seconds=second, microseconds=fraction.fill_null(0)
        ),
        east=pl.duration(minutes=east),
        no_seconds=pl.col("second").is_null(),
    )


def parse_written(values: pl.Series, order: str | None) -> pl.DataFrame:
    """Columns local, utc and precision, which is null where a clock shows seconds.

    Dates and clocks repeat far more than whole times do, so each is parsed once.
    """
    text = pl.col("text")
    spelled_out = text.str.replace(COMPACT, "$1-$2-$3 $4:$5:$6$7").str.replace(
        r" ?:+(z|[+-]\d{4})?$", "$1"
    )
    clock = re.sub(r"\?<\w+>", "?:", _CLOCK)
    parts = (
        values.to_frame("text")
        .select(text.str.normalize("NFKC").str.to_lowercase())
        .select(text.str.replace(r"\b(\d\d?) ?h ?(\d\d)\b", "$1:$2"))
        .select(text.str.replace(r"(^|\s)(\d\d?)( ?[ap]\.?m\b)", "$1$2:00$3"))
        .select(text.str.replace(r"(/\d{4}):", "$1 "))  # As web servers log it.
        .select(spelled_out)
        .select(clock=text.str.extract(clock, 0), date=text.str.replace(clock, ""))
    )
    parts = parts.join(
        _calendar(parts["date"], values.name, order), "date", "left", maintain_order="left"
    )
    parts = parts.join(_clock(parts["clock"]), "clock", "left", maintain_order="left")
    timed = pl.col("clock").is_not_null()
    local = pl.when(timed).then(pl.col("midnight") + pl.col("elapsed")).otherwise("midnight")
    return parts.select(
        local=local,
        utc=local - pl.col("east").fill_null(pl.duration(minutes=0)),
        precision=pl.when(~timed).then("precision").when("no_seconds").then(pl.lit("minute")),
    )
