"""Times as intervals: a start, and a precision that says how wide."""

import polars as pl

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


def time_end(time: str = "time", precision: str = "time_precision") -> pl.Expr:
    """The exclusive end of each interval. A precedes B only if A's end is at most B's time."""
    return pl.coalesce(
        pl.when(pl.col(precision) == name).then(pl.col(time).dt.offset_by(width))
        for name, width in _WIDTHS.items()
    )


def format_time(time: str = "time", precision: str = "time_precision") -> pl.Expr:
    """Each time as text, with no more digits than are known."""
    lengths = dict(zip(_WIDTHS, (4, 7, 10, 16, 19, 23, 26), strict=True))
    length = pl.col(precision).replace_strict(lengths, default=19, return_dtype=pl.UInt8)
    return pl.col(time).dt.strftime("%Y-%m-%d %H:%M:%S%.6f").str.head(length)


def parse_times(values: pl.Series) -> pl.DataFrame:
    if values.dtype == pl.String:
        values = values.str.to_datetime(time_unit="us", time_zone="UTC")
    time = values.cast(TIME).alias("time")
    precision = "second"
    for name in ("minute", "day"):
        if (time.dt.truncate(_WIDTHS[name]) == time).all():
            precision = name
    return time.to_frame().with_columns(
        time_precision=pl.when(pl.col("time").is_not_null()).then(pl.lit(precision))
    )
