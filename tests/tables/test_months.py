from datetime import UTC, date, datetime

import polars as pl
import pytest
from babel.dates import format_date

from retold import InputError
from retold.tables.months import _LANGUAGES
from retold.tables.times import parse_times


def days(*written):
    return parse_times(pl.Series("date", written))["time"].dt.date().to_list()


@pytest.mark.parametrize(
    "written",
    [
        "Donnerstag, den 14. März 2024",
        "14 MARS 2024",
        "14 de marzo de 2024",
        "14 марта 2024 г.",
        "14 березня 2024 року",
        "2024. március 14.",
        "14. maaliskuuta 2024",
        "2024年3月14日",
        "2024년 3월 14일",
    ],
)
def test_a_date_in_another_language(written):
    assert days(written) == [date(2024, 3, 14)]


@pytest.mark.parametrize("language", _LANGUAGES.split())
def test_every_month_of_every_language(language):
    year = [date(2023, month, month + 10) for month in range(1, 13)]
    assert days(*(format_date(day, "full", language) for day in year)) == year


def test_languages_mix_and_may_lack_their_accents():
    written = "1er fevrier 2024", "mar, 5 dic 2023", "May 3rd, 2020", "9. marraskuuta 2020"
    assert days(*written) == [
        date(2024, 2, 1),
        date(2023, 12, 5),
        date(2020, 5, 3),
        date(2020, 11, 9),
    ]


def test_a_clock_beside_a_foreign_date():
    times = parse_times(pl.Series(["le 3 août 2024 à 14h30", "3. August 2024 um 14:30 Uhr"]))
    assert times["time"].to_list() == [datetime(2024, 8, 3, 14, 30, tzinfo=UTC)] * 2


def test_a_month_that_languages_disagree_on_needs_another_date():
    assert days("5 listopada 2020", "5 stycznia 2020")[0] == date(2020, 11, 5)
    assert days("5. listopada 2020.", "5. siječnja 2020.")[0] == date(2020, 10, 5)
    for unclear in ("5 listopada 2020", "po 1850"):
        with pytest.raises(InputError, match=unclear):
            days(unclear)
