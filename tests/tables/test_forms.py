"""Forms that programs and people give to one table, and to one graph."""

import json
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retold import InputError
from retold.runtime import limits
from retold.tables.documents import Columns, read_documents
from retold.tables.edges import read_edges, read_node_weights
from retold.tables.survey import array_as_lines
from tests.tables.test_survey import keys, values

ROWS = [("007", 'a "red" fox \\'), ("8", "tax | law"), ("9", "so it goes")]
RECORDS = [{"id": id, "text": text} for id, text in ROWS]
FRAME = pd.DataFrame(RECORDS)
CSV = FRAME.to_csv(index=False)


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return tmp_path / name

    return save


def rows(path, **columns):
    return read_documents(path, Columns(**columns)).table["id", "text"].rows()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("export.2024-01-31", CSV),
        ("joined.csv", CSV.replace("8,", "\ufeffid,text\n8,")),
        ("spark.csv", 'id,text\n007,"a \\"red\\" fox \\\\"\n8,tax | law\n9,so it goes\n'),
        (
            "chat.txt",
            '| id | text |\n|:-|-|\n| 007 | a "red" fox \\ |\n| 8 | tax \\| law |\n|9|so it goes|',
        ),
        ("joined.jsonl", "".join(f"\ufeff{json.dumps(record)}\n" for record in RECORDS)),
        *[("a.json", FRAME.to_json(orient=way)) for way in ("split", "index", "table")],
        ("a.json", FRAME.set_axis(list("xyz")).to_json()),
        ("a.json", FRAME.to_dict("list")),
        ("a.json", dict(ROWS)),
        ("a.json", {id: {"text": text} for id, text in ROWS}),
        ("a.json", [["id", "text"], *ROWS]),
        ("a.json", {"message": "ok", "hits": {"total": 3, "hits": RECORDS}}),
        (
            "pages.jsonl",
            "\n".join(json.dumps({"data": page}) for page in (RECORDS[:2], RECORDS[2:])),
        ),
    ],
)
def test_one_table(save, name, content):
    assert rows(save(name, content)) == ROWS


def test_one_record_is_not_taken_for_a_table(save):
    article = {"text": "mine", "comments": [{"id": 1, "text": "theirs", "author": "a"}]}
    assert rows(save("a.json", article)) == [(0, "mine")]
    parts = {"meta": {"id": 1, "date": "2020"}, "page": {"text": "mine"}}
    assert rows(save("a.json", parts), text="page.text") == [(0, "mine")]


def test_comments_above_a_single_column(save):
    assert rows(save("a.csv", "# Exported today\n# By Ann\nname\nAcme\n")) == [(0, "Acme")]


@given(st.lists(st.dictionaries(keys, values), min_size=1), st.sampled_from([None, 1]))
def test_an_array_becomes_lines_of_the_same_records(records, indent):
    written = json.dumps(records, indent=indent).encode()
    assert list(map(json.loads, array_as_lines(written).splitlines())) == records
    for broken in (written[:-1], written[: len(written) // 2], written * 2, b"[1," + written[1:]):
        assert array_as_lines(broken) is None


def test_a_zip_is_its_one_file_or_a_folder(tmp_path, monkeypatch):
    FRAME.to_csv(path := tmp_path / "a.csv.zip", index=False)
    assert rows(path) == ROWS
    with zipfile.ZipFile(path, "w") as archive:
        for name in ("a/1.txt", "../2.txt", "__MACOSX/a/._1.txt"):
            archive.writestr(name, "one\ntwo")
    assert rows(path) == [("2.txt", "one\ntwo"), ("a/1.txt", "one\ntwo")]
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 10)
    with pytest.raises(InputError, match="unpacks to over"):
        rows(path)


def test_a_hidden_sheet_yields_and_a_like_sheet_is_named(tmp_path, caplog):
    book = openpyxl.Workbook()
    book.active.sheet_state = "hidden"
    for sheet in (book.active, book.create_sheet("May"), book.create_sheet("June")):
        sheet.append(["text"])
        sheet.append([sheet.title])
    book.save(tmp_path / "a.xlsx")
    assert rows(tmp_path / "a.xlsx") == [(0, "May")]
    assert "and not 'June'" in caplog.text


def test_ids_that_a_spreadsheet_rounded_are_reported(save, caplog):
    assert rows(save("a.csv", "id,text\n1.23457E+18,a\n")) == [("1.23457E+18", "a")]
    assert "rounded the ids" in caplog.text


def test_western_names_are_not_taken_for_another_code_page(tmp_path):
    names = ["Søren Ærø", "Crème brûlée", "Peña Nieto", "São Tomé", "a naïve plan – really"]
    (tmp_path / "a.txt").write_text("\n".join(names), "cp1252")
    assert read_documents(tmp_path / "a.txt").texts.to_list() == names


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "a -> b\nb->c\n"),
        ("a.edgelist", "a b {}\nb c {'colour': 'red'}\n"),
        ("a.csv", ",u,v\n0,a,b\n1,b,c\n"),
        ("a.csv", "Vertex 1,Vertex 2\na,b\nb,c\n"),
        ("a.csv", "source,target\na,b\nsource,target\nb,c\n"),
        ("a.json", {"a": ["b"], "b": ["c"], "c": []}),
        (
            "a.json",
            {
                "nodes": [{"id": "a"}],
                "links": [{"source": a, "target": b} for a, b in ("ab", "bc")],
            },
        ),
    ],
)
def test_one_graph(save, name, content):
    assert read_edges(save(name, content)).rows() == [("a", "b"), ("b", "c")]


def test_a_list_is_no_weight(save):
    with pytest.raises(InputError, match="lists or objects"):
        read_node_weights(save("a.json", [{"node": "a", "weight": [1]}]))


def test_weights_as_networkx_writes_them(save):
    content = "1 2 {}\n2 3 {'k': 'a b', 'weight': 2.5}\n3 1 {'weight': np.float64(4.0), 'k': 1}\n"
    assert read_edges(save("a.edgelist", content)).rows() == [(1, 2, 1), (2, 3, 2.5), (3, 1, 4)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("1 2 3 4\n2 3\n3 1 4\n", "adjacency list"),
        (",a,b,c\na,0,1,1\nb,1,0,0\nc,0,1,0\n", "two columns"),
    ],
)
def test_an_adjacency_list_or_matrix_is_not_taken_for_edges(save, content, cause):
    with pytest.raises(InputError, match=cause):
        read_edges(save("a.txt", content))
