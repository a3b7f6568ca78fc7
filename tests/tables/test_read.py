import csv
import io
import json
from compression import zstd
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from retold import InputError
from retold.runtime import limits
from retold.tables import content
from retold.tables.delimited import read_delimited
from retold.tables.header import Layout
from retold.tables.read import read_table

LAYOUT = Layout(["id", "source", "text"])
CLEAN = 'id,source,text\n007,NA,"Café, ""bar"""\n1234567890123456789,Zoë,€5\n'
ROWS = [("007", "NA", 'Café, "bar"'), ("1234567890123456789", "Zoë", "€5")]
RECORDS = [dict(zip(LAYOUT.names, row, strict=True)) for row in ROWS]
UNESCAPED = "\n".join(json.dumps(record, ensure_ascii=False) for record in RECORDS)
LINES = "\n".join(map(json.dumps, RECORDS))


@pytest.fixture
def read(tmp_path):
    def read(name, data):
        path = tmp_path / name
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return read_table(path, LAYOUT)

    return read


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.csv", CLEAN),
        ("a [1].CSV", CLEAN),
        ("a.txt", CLEAN),
        ("a", CLEAN),
        *[("a.csv", CLEAN.encode(code)) for code in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")],
        *[("a.csv", CLEAN.replace("\n", end)) for end in ("\r\n", "\r", ",\n")],
        ("a.csv", CLEAN.replace("\n", "\r", 1)),
        ("a.csv", CLEAN + "\n,,\n  \n"),
        ("a.csv", "sep=,\n" + CLEAN),
        ("a.csv", "Monthly report, final\n\n" + CLEAN),
        ("a.csv", "Source,Archive,2024\n,,\n" + CLEAN),
        ("a.csv", "A title, with, more, commas, than, columns\n" + CLEAN),
        ("a.csv", 'id;source;text\n007;NA;Café, "bar"\n1234567890123456789;Zoë;€5'),
        ("a.csv", 'id, source, text\n007, NA, "Café, ""bar"""\n1234567890123456789, Zoë, €5'),
        ("a.tsv", 'id\tsource\ttext\n007\tNA\tCafé, "bar"\n1234567890123456789\tZoë\t€5'),
        ("a.jsonl", LINES),
        *[("a.jsonl", UNESCAPED.encode(code)) for code in ("utf-8-sig", "utf-16", "cp1252")],
        ("a.jsonl", LINES.replace("\n", "\r").encode("utf-16")),
        ("a.jsonl", LINES.replace("\n", ",\n \n")),
        ("a", LINES),
        ("a.json", json.dumps(RECORDS, indent=2)),
        ("a.json", pd.DataFrame(RECORDS).to_json()),
        ("a.csv", CLEAN.replace(',"Café', ', "Café').replace('"\n', '" \n')),
        ("a.json", json.dumps({"count": 2, "data": RECORDS}, indent=2)),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, name, data):
    frame = read(name, data)
    assert (frame.columns, frame.rows()) == (LAYOUT.names, ROWS)


@pytest.mark.parametrize("suffix", content.COMPRESSIONS)
def test_compressed_files(read, tmp_path, suffix):
    path = tmp_path / f"a.csv{suffix}"
    with content.COMPRESSIONS[suffix](path, "wb") as file:
        file.write(CLEAN.encode())
    assert read_table(path).rows() == ROWS
    with pytest.raises(InputError, match="not a whole"):
        read(path.name, path.read_bytes()[:-9])


@pytest.mark.parametrize("limit", ["MAX_UNPACKED_BYTES", "ALWAYS_UNPACKED"])
def test_unpacking_stops_at_the_limit(read, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2**20)
    with pytest.raises(InputError, match="unpacks to over"):
        read("a.txt.zst", zstd.compress(b"a" * 2**24))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_text_file_has_a_row_for_each_line(read, end):
    lines = ["x^2, squared", "", ' "quoted" ', "NA", "a\tb\x00\u2028c"]
    assert read("a.txt", end.join([*lines, "", ""]))["text"].to_list() == lines


@pytest.mark.parametrize("top", ["text", "company", "Report\n\ntext"])
def test_commas_in_a_single_column_are_text(read, top):
    frame = read("a.csv", top + '\na, b\n"c, d"\ne, f\n\nsource\n')
    assert frame.to_series().to_list() == ["a, b", "c, d", "e, f", None, "source"]


def test_a_tsv_cell_may_start_with_a_quotation(read):
    texts = ['"No" he said, and "never"', '"Open', "end"]
    data = "id\ttext\n" + "".join(f"{at}\t{text}\n" for at, text in enumerate(texts))
    assert read("a.tsv", data)["text"].to_list() == texts


def test_a_data_cell_that_equals_a_column_name_is_no_header(read):
    assert read("a.csv", "kind,words\ntext,hello\n").rows() == [("text", "hello")]


def test_a_first_row_with_a_number_is_data(read):
    assert read("a.csv", "1,hello\n2,there\n").rows() == [("1", "hello"), ("2", "there")]


def test_repeated_and_missing_names_are_made_distinct(read):
    assert read("a.csv", ",text,text\n1,a,b\n").columns == ["column_1", "text", "text_3"]


@given(
    st.lists(st.lists(st.text('ab ,;"\n\r\té', max_size=6), min_size=2, max_size=2), max_size=5),
    st.sampled_from(",;\t"),
)
def test_reads_what_the_csv_module_writes(rows, separator):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([["id", "text"], *rows, ["z", "z"]])
    frame = read_delimited(file.getvalue().encode(), LAYOUT)
    assert frame.rows()[:-1] == [tuple(cell or None for cell in row) for row in rows]


def test_csv_spectrum(shared_data):
    for path in (shared_data / "formats/csv-spectrum/csvs").iterdir():
        expected = json.loads((path.parents[1] / "json" / f"{path.stem}.json").read_bytes())
        assert read_table(path).fill_null("").to_dicts() == expected


def test_json_keeps_a_late_key_and_takes_nan(read):
    frame = read("a.jsonl", '{"text": "a"}\n' * 500 + '{"text": NaN, "id": 1}')
    assert frame.row(-1) == (None, 1)


def test_a_json_array_of_strings_is_a_list_of_texts(read):
    assert read("a.json", '["a", null, "b"]')["text"].to_list() == ["a", None, "b"]


def test_a_workbook_with_notes_margins_and_a_title(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    when = datetime(2024, 3, 14, 9, 30)
    for row in [[], ["Report"], ["id", "text", "when", "share"], [7, "NA", when, 1e-12]]:
        sheet.append([None, *row])
    sheet.append([None, 8, 12, None, 2])
    book.save(tmp_path / "a.xlsx")
    frame = read_table(tmp_path / "a.xlsx", LAYOUT)
    assert frame.rows() == [(7, "NA", when, 1e-12), (8, "12", None, 2)]


def test_a_sheet_too_sparse_to_load_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "text")
        sheet.write("XFD1048576", "stray")
    with pytest.raises(InputError, match="XFD1048576"):
        read_table(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.csv", "id,text\n1,a\n2,b,c\n", "row 2 has 3 cells"),
        ("a.csv", 'id,text\n1,a\n2,"b\n3,c\n', "line 3"),
        ("a.csv", 'id,text\n1,"he said "no" twice"\n', "line 2"),
        ("a.jsonl", '{"text": "a"}\n{"text": ', "Line 2"),
        ("a.jsonl", '{"a":' * 5000 + "1" + "}" * 5000, "nested"),
        ("a.parquet", "id,text\n", "a.parquet"),
        ("a.arrow", "id,text\n", "a.arrow"),
        ("a.xlsx", "id,text\n", "workbook"),
        ("a.pdf", "%PDF", "extension .pdf"),
    ],
)
def test_bad_input_gets_one_line_with_the_cause(read, name, data, cause):
    with pytest.raises(InputError, match=cause) as raised:
        read(name, data)
    assert "\n" not in str(raised.value)


def test_a_missing_file_and_an_empty_folder(tmp_path):
    with pytest.raises(InputError, match="no file"):
        read_table(tmp_path / "a.csv")
    with pytest.raises(InputError, match="no file of a known format"):
        read_table(tmp_path)


@pytest.mark.parametrize(
    "data",
    [
        ["a", None, "7"],
        ("a", float("nan"), 7),
        iter(["a", None, "7"]),
        np.array(["a", None, "7"]),
        {"text": ["a", None, "7"]},
        [{"text": "a"}, {}, {"text": 7}],
        pl.Series(["a", None, "7"]),
        pl.LazyFrame({"text": ["a", None, "7"]}),
        pd.Series(["a", None, "7"]),
        pd.DataFrame({"text": ["a", pd.NA, 7]}, index=[5, 3, 1]),
        pa.array(["a", None, "7"]),
        pa.chunked_array([["a"], [None, "7"]]),
        pa.table({"text": ["a", None, "7"]}),
    ],
)
def test_python_data(data):
    assert read_table(data).to_dict(as_series=False) == {"text": ["a", None, "7"]}


@pytest.mark.parametrize(
    "data", [7, None, b"abc", {"a": "text"}, io.StringIO("a"), ["\ud83d"], {"a": [1], "b": [1, 2]}]
)
def test_python_data_that_is_no_table(data):
    with pytest.raises(InputError):
        read_table(data)
