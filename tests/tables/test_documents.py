from datetime import UTC, date, datetime

import pandas as pd
import polars as pl
import pytest

from retold import InputError
from retold.tables import documents
from retold.tables.documents import Columns, read_documents

POSTS = """ID,Date,Author,Body,likes,zip,verified
a,14/03/2023 09:30,NA,one,9,007,true
b,15/03/2024 10:00, Zoë ,two,10,7,false
c,02/04/2024 11:00,Zoe\u0308,,,8,
"""


@pytest.fixture
def save(tmp_path):
    def save(text, name="a.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


def test_usual_names_in_any_case(save):
    docs = read_documents(save(POSTS))
    assert docs.table.columns[:6] == ["id", "text", "time", "time_precision", "source", "title"]
    assert docs.table.row(0)[:7] == (
        *("a", "one", datetime(2023, 3, 14, 9, 30, tzinfo=UTC), "minute", "NA", None, "9"),
    )
    assert docs.table["source"].to_list() == ["NA", "Zoë", "Zoë"]
    assert docs.original.columns == POSTS.partition("\n")[0].split(",")
    assert docs.ids_given


def test_without_ids_blank_rows_keep_their_place(save):
    for path in (save("text\na\n\nb\n"), save("a\n\nb\n", "a.txt")):
        docs = read_documents(path)
        assert docs.table.select("id", "text").rows() == [(0, "a"), (1, None), (2, "b")]
        assert not docs.ids_given


def test_with_ids_only_spacer_rows_are_left_out(save):
    assert read_documents(save("id,text\na,x\n,\nb,\nc,y\n")).ids.to_list() == ["a", "b", "c"]


def test_times_are_not_read_until_they_are_needed():
    docs = read_documents({"text": ["a"], "time": ["01/02/2024"]})
    assert docs.texts.to_list() == ["a"]
    with pytest.raises(InputError, match="--date-order"):
        _ = docs.table


def test_date_and_clock_in_a_column_each(save):
    table = read_documents(save("date,time,text\n2024-03-14,9:30,a\n2024-03-15,,b\n")).table
    assert table.select(pl.col("time").dt.hour(), "time_precision").rows() == [
        (9, "minute"),
        (0, "day"),
    ]


def test_python_times_of_mixed_kinds():
    times = [date(1605, 11, 5), datetime(2024, 3, 14, 9), datetime(2024, 3, 14, 9, tzinfo=UTC)]
    table = read_documents({"text": list("abc"), "time": times}).table
    assert table["time_precision"].to_list() == ["day", "minute", "minute"]
    assert table["time"].dt.hour().to_list() == [0, 9, 9]


def test_nested_fields():
    rows = [{"post": {"words": "a"}, "user": {"screen_name": "x"}}, {"post": None, "user": None}]
    table = read_documents(rows, Columns(text="post.words")).table
    assert table.select("text", "source").rows() == [("a", "x"), (None, None)]


def test_a_column_displaced_by_an_option_still_rides_along():
    table = read_documents({"text": ["a"], "subject": ["b"]}, Columns(text="subject")).table
    assert table.select("text", "text_original").row(0) == ("b", "a")


def test_links_in_a_text_table(save):
    table = read_documents(save('text,links\na,"[""x"", ""y""]"\nb,x y\n')).table
    assert table["links"].to_list() == [["x", "y"]] * 2


def test_links_as_json_may_hold_commas_and_spaces(save):
    table = read_documents(save('text,links\na,"[""x,1"", ""y 2""]"\nb,[]\nc,\n')).table
    assert table["links"].to_list() == [["x,1", "y 2"], [], None]


@pytest.mark.parametrize(("first", "warned"), [("Acme Ltd", True), ("Subject", False)])
def test_a_list_that_may_have_no_header_is_reported(save, caplog, first, warned):
    read_documents(save(f"{first}\nBeta Inc\n"))
    assert ("no header" in caplog.text) == warned


def test_ids_from_pandas_and_huge_ids():
    frame = pd.DataFrame({"id": [7.0, 8.0], "text": ["a", "b"]}).set_index("id")
    assert read_documents(frame).ids.to_list() == [7, 8]
    assert read_documents({"id": [2**64], "text": ["a"]}).ids.to_list() == [str(2**64)]


def test_an_empty_option_does_without_the_column():
    docs = read_documents(
        {"id": [1, 1], "text": ["a", "b"], "time": ["1:2"] * 2}, Columns(id="", time="")
    )
    assert docs.table.select("id", "time").rows() == [(0, None), (1, None)]


@pytest.mark.parametrize(
    ("condition", "ids"),
    [
        ("likes > 9", "b"),
        ("zip = '007' AND likes < 10", "a"),
        ("verified", "a"),
        ("author = 'NA'", "a"),
        ("source <> 'NA' -- a comment", "bc"),
        ("text IS NULL OR id = 'a'", "ac"),
        ("time >= '2024-03-15'", "bc"),
        ("Date BETWEEN '2024-03-01' AND '2024-03-31'", "b"),
        ("date > 2023", "bc"),
        ("time >= '2024-04'", "c"),
        ("EXTRACT(month FROM time) = 4", "c"),
    ],
)
def test_where(save, condition, ids):
    docs = read_documents(save(POSTS), Columns(where=condition))
    assert "".join(docs.table["id"]) == "".join(docs.original["ID"]) == ids


def test_where_keeps_the_positions_of_the_whole_input():
    assert read_documents(
        ["a", "b", "c"], Columns(where="text <> 'a' AND id < 2")
    ).ids.to_list() == [1]


def test_where_on_a_nested_field():
    rows = [{"text": "a", "user": {"age": 1}}, {"text": "b", "user": {"age": 2}}]
    assert read_documents(rows, Columns(where="user.age = 2")).texts.to_list() == ["b"]


def test_dates_that_where_leaves_out_still_settle_the_order(save):
    table = read_documents(save(POSTS), Columns(where="id = 'c'")).table
    assert table["time"].dt.month().to_list() == [4]


@pytest.mark.parametrize(
    ("data", "columns", "cause"),
    [
        ("", Columns(), "no rows"),
        ("id,text\n", Columns(), "no rows"),
        ("id,text\n1,\n", Columns(), "is empty"),
        ("id,likes\nx,7\n", Columns(), "no 'text' column"),
        ("a,b\nx,y\n", Columns(), "--text.* from: a, b"),
        ("a,b\nx,y\n", Columns(text="c"), "no column 'c'"),
        ("id,text\n7,a\n8,b\n7,c\n", Columns(), "repeats the ids '7'"),
        ("id,text\n7,a\n,b\n", Columns(), "no id for 'b'"),
        (POSTS, Columns(where="likes >"), "--where"),
        (POSTS, Columns(where="body > 5"), "--where"),
        (POSTS, Columns(where="author = Zoe"), "single quotes"),
        (POSTS, Columns(where="time > 2024-01-01"), "single quotes"),
        (POSTS, Columns(where="likes > 99"), "None of the 3 rows"),
        (POSTS, Columns(date_order="ymd"), "dmy, mdy"),
    ],
)
def test_refusals(save, data, columns, cause):
    with pytest.raises(InputError, match=cause):
        read_documents(save(data), columns)


def test_a_text_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(documents, "MAX_TEXT_BYTES", 5)
    with pytest.raises(InputError, match="data row 2"):
        read_documents(["short", "too long"])


def test_a_table_of_documents_reads_back_with_its_precision():
    first = read_documents({"text": ["a", "b", "c"], "time": ["1851", "1851-06-02", None]}).table
    again = read_documents(first).table
    assert again["time_precision"].to_list() == ["year", "day", None]
    assert again.columns == first.columns
