from datetime import UTC, date, datetime, timedelta, timezone
from email.utils import format_datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retold import InputError
from retold.tables.times import format_time, parse_times, time_end


def shown(values, order=None):
    times = parse_times(pl.Series("when", values), order)
    return times.select(format_time()).to_series().to_list()


@pytest.mark.parametrize(
    "written",
    [
        "2024-03-14T21:30:05Z",
        "2024-03-14 21:30:05",
        " 2024-03-14T21:30:05.000 ",
        "2024-03-14T23:30:05+02:00",
        "2024-03-15T03:00:05+0530",
        "2024-03-14T18:00:05-03:30",
        "2024-03-14 22:30:05+01",
        "2024-03-14 21:30:05 UTC",
        "2024/03/14 21:30:05",
        "Thu, 14 Mar 2024 16:30:05 -0500 (EST)",
        "Thu, 14 Mar 2024 13:30:05 PST",
        "Thu Mar 14 21:30:05 +0000 2024",
        "Thu Mar 14 2024 22:30:05 GMT+0100 (Central European Time)",
        "Thursday, March 14th, 2024 at 9:30:05 p.m.",
        "3/14/2024 9:30:05 PM",
        "14/03/24 21:30:05",
        "14.03.2024 21:30:05",
        "14-Mar-24 21:30:05",
        "14/Mar/2024:22:30:05 +0100",
        "2024-03-14T22:30:05+01:00[Europe/Paris]",
        "2024-03-15 00:30:05 MSK",
        "9:30:05 PM · Mar 14, 2024",
        "20240314213005",
        "20240314T213005Z",
        "２０２４-03-14 21:30:05",
        "1710451805",
        1710451805,
        1710451805.0,
        1710451805000,
        1710451805000000,
        1710451805000000000,
        45365.8958912037,
        datetime(2024, 3, 14, 21, 30, 5),
        datetime(2024, 3, 14, 22, 30, 5, tzinfo=timezone(timedelta(hours=1))),
    ],
)
def test_one_instant_in_many_forms(written):
    assert shown([written, None]) == ["2024-03-14 21:30:05", None]


@pytest.mark.parametrize(
    ("written", "start", "end"),
    [
        ("1605", "1605-01-01", "1606-01-01"),
        (1605, "1605-01-01", "1606-01-01"),
        ("1605.0", "1605-01-01", "1606-01-01"),
        ("800", "0800-01-01", "0801-01-01"),
        ("1605-11", "1605-11-01", "1605-12-01"),
        ("Sept. 1666", "1666-09-01", "1666-10-01"),
        ("202402", "2024-02-01", "2024-03-01"),
        ("5 November 1605", "1605-11-05", "1605-11-06"),
        (date(1605, 11, 5), "1605-11-05", "1605-11-06"),
        (20240229, "2024-02-29", "2024-03-01"),
        ("2024-02-29T00:00:00Z", "2024-02-29", "2024-03-01"),
        ("2024-02-29T00:00:00+02:00", "2024-02-28 22:00", "2024-02-29 22:00"),
        ("2024-02-29 12:05 am", "2024-02-29 00:05", "2024-02-29 00:06"),
        ("202402291205", "2024-02-29 12:05", "2024-02-29 12:06"),
        ("2024-02-29 10:00:00.25", "2024-02-29 10:00:00.250", "2024-02-29 10:00:00.251"),
    ],
)
def test_a_time_is_an_interval(written, start, end):
    times = parse_times(pl.Series([written]))
    expected = tuple(datetime.fromisoformat(text).replace(tzinfo=UTC) for text in (start, end))
    assert times.select("time", time_end().alias("end")).row(0) == expected


@given(
    st.lists(st.datetimes(datetime(1000, 1, 2), datetime(2999, 1, 1)), min_size=1, max_size=5),
    st.integers(-12 * 60, 14 * 60),
)
def test_agrees_with_the_standard_library(times, minutes):
    zone = timezone(timedelta(minutes=minutes))
    times = [time.replace(microsecond=0, tzinfo=zone) for time in times]
    for write in (datetime.isoformat, format_datetime):
        assert parse_times(pl.Series(map(write, times)))["time"].to_list() == times


def test_each_value_keeps_the_precision_it_was_written_with():
    written = ["1851", "1851-09", "1851-09-18", "1851-09-18 06:30", "1851-09-18 06:30:15"]
    assert shown(written) == written


def test_a_local_midnight_is_shown_as_its_own_day():
    assert shown(["2024-03-14T00:00:00+02:00", "2024-03-14T00:00:00-05:00"]) == ["2024-03-14"] * 2


def test_a_midnight_among_other_times_is_a_minute():
    assert shown(["2024-03-14T00:00:00"] * 7 + ["2024-03-14T00:05:00"])[0] == "2024-03-14 00:00"


def test_many_midnights_among_other_times_are_days():
    days = [f"2024-03-{day}" for day in range(10, 20)]
    written = [f"{day}T00:00:00Z" for day in days] + ["2024-03-14T09:15:00Z"]
    assert shown(written) == [*days, "2024-03-14 09:15"]


@pytest.mark.parametrize("written", [["01/02/2024", "03/04/2024"], ["13/02/2024", "02/13/2024"]])
def test_an_unclear_order_names_the_option(written):
    with pytest.raises(InputError, match="--date-order"):
        shown(written)


def test_order_comes_from_the_option_the_column_or_the_dots():
    assert shown(["01/02/2024"], "dmy") == shown(["01.02.2024"]) == ["2024-02-01"]
    assert shown(["01/02/2024"], "mdy") == ["2024-01-02"]
    assert shown(["01/02/2024", "25/02/2024"])[0] == "2024-02-01"
    assert shown(["01/02/2024", "02/25/2024"])[0] == "2024-01-02"


@pytest.mark.parametrize(
    "written", ["2023-02-30", "2024-01-01 25:00", "2024-01-01 10:00 XYZ", "09:30", "week 12"]
)
def test_an_unreadable_time_is_refused(written):
    with pytest.raises(InputError, match="data row 2"):
        shown(["2024-01-01", written])


def test_a_few_unreadable_times_count_as_undated(caplog):
    assert shown(["2024-01-01"] * 20 + ["2024-13-45", "unknown"])[-3:] == ["2024-01-01", None, None]
    assert "2 rows" in caplog.text


def test_the_zero_time_of_a_program_is_no_time():
    written = ["0001-01-01T00:00:00Z", "0000-00-00 00:00:00", "March 14, 2024 9pm"]
    assert shown(written) == [None, None, "2024-03-14 21:00"]


def test_zero_among_epoch_seconds_is_no_time():
    assert shown([1710451805] * 20 + [0])[-1] is None


def test_small_counts_keep_their_order():
    times = parse_times(pl.Series([0, 5, 2000, 90_000]))
    assert times["time"].dt.epoch("s").to_list() == [0, 5, 2000, 90_000]


@given(st.lists(st.text("0123456789-/:. TZ+janp٣", max_size=25), max_size=4))
def test_no_text_crashes_the_reader(values):
    try:
        times = parse_times(pl.Series("when", values, pl.String))
    except InputError:
        return
    assert times["time"].is_null().to_list() == times["time_precision"].is_null().to_list()
    assert times.height == len(values)
