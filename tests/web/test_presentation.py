import csv
import io

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retold.web.export import as_csv
from retold.web.marks import cut_pieces, find_changes
from retold.web.rendering import duration, round_up, web_link
from retold.web.timeline import count_over_time

DAY = 86_400 * 10**6


def instants(*times):
    return np.array(times, "datetime64[us]").astype(np.int64)


@pytest.mark.parametrize("cell", ["=A1", "+1", "-1", "@x", "\t=1", "  =1", "＝1", "a;=1", "a\n=1"])
@pytest.mark.parametrize("separator", [",", ";"])
def test_no_cell_is_a_formula_in_any_locale(cell, separator):
    written = as_csv(pl.DataFrame({"id": ["x"], cell: [cell]})).decode("utf-8-sig")
    cells = [cell for row in csv.reader(io.StringIO(written), delimiter=separator) for cell in row]
    assert not [cell for cell in cells if cell.strip().startswith(tuple("=+-@＝"))]


def test_harmless_cells_are_left_alone():
    table = pl.DataFrame({"text": ['a "b", c = d', None], "number": [-1.5, 2]})
    assert pl.read_csv(as_csv(table)).equals(table)


@pytest.mark.parametrize(
    "address",
    ["javascript:x", "java\nscript://a/x", "data:text/html,x", "//a.b", "http:x", "http://["],
)
def test_other_addresses_are_no_links(address):
    assert web_link(address) is None


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 12))))
def test_pieces_keep_the_text_and_mark_what_spans_cover(bounds):
    text = "café 🙂 flood"
    pieces = cut_pieces(text, [{"start": min(pair), "end": max(pair)} for pair in bounds])
    assert "".join(piece["text"] for piece in pieces) == text
    marks = [piece["span"] is not None for piece in pieces for _ in piece["text"]]
    assert marks == [any(min(p) <= at < max(p) for p in bounds) for at in range(len(text))]


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("🙂 lipstick on a pig", "Lipstick, on a HOG!", [("pig", "HOG")]),
        ("tax the rich", "never tax the idle rich", [("", "never"), ("", "idle")]),
        ("tax the idle rich", "tax the rich http://a.b/c", [("idle", "")]),
        ("", "word", [("", "word")]),
    ],
)
def test_changes_are_words(old, new, changed):
    (changes,) = find_changes([(old, new)])
    assert [(old[slice(*change.old)], new[slice(*change.new)]) for change in changes] == changed


@given(st.lists(st.integers(-6 * 10**16, 10**17), min_size=1), st.sampled_from([1, DAY, 365 * DAY]))
def test_a_timeline_counts_every_time_in_few_bars(times, grain):
    timeline = count_over_time([np.array(times)], grain)
    assert sum(bar["counts"][0] for bar in timeline["bars"]) == len(times)
    assert len(timeline["bars"]) <= 90


def test_bars_are_no_finer_than_the_times():
    timeline = count_over_time([instants("1601-03-01", "1601-03-02", "1601-03-02")], DAY)
    assert timeline["bars"][:2] == [
        {"start": "1601-03-01", "counts": [1]},
        {"start": "1601-03-02", "counts": [2]},
    ]


def test_zooming_counts_the_stragglers():
    times = instants("2001-01-01", *[f"2020-05-{day:02}" for day in range(1, 31)])
    timeline = count_over_time([times], DAY, zoom=True)
    assert (timeline["period"], timeline["outside"]) == ("day", 1)


def test_numbers_read_well():
    assert [round_up(most) for most in (0, 3, 9, 101, 274, 530)] == [2, 4, 10, 120, 280, 600]
    assert list(map(duration, (1, 90, 3600, 86_400 * 3))) == [
        *("1 second", "90 seconds", "1 hour", "3 days")
    ]
