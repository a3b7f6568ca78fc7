import gzip
import os

import pytest

import retold
from retold.tables.documents import Columns, read_documents
from retold.tables.edges import read_edges
from retold.tables.read import read_table

RUSSIAN = "Мост закрыт до конца недели"
STORY = "the harbour bridge will stay closed until the engineers finish their survey"


@pytest.fixture
def folder(tmp_path):
    def folder(files, name="in"):
        for file, content in files.items():
            (path := tmp_path / name / file).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return folder


def texts(path, **columns):
    documents = read_documents(path, Columns(**columns))
    return dict(zip(documents.ids, documents.texts, strict=True))


def message(text, id="1@x"):
    return f"Message-ID: <{id}>\nSubject: News\n\n{text}"


def test_each_text_file_is_a_document_and_strays_are_counted(folder, caplog):
    caplog.set_level("INFO")
    files = {
        "a.txt": "one\r\ntwo".encode("utf-16"),
        "b/c.TXT": RUSSIAN.encode("cp1251"),
        "d.md.gz": gzip.compress(b"id,text\n1,x"),
        "empty.txt": "",
        "e.html": "<p>Page</p>",
        "e_files/frame.html": "<p>Advert</p>",
        "f.eml": message("Mail"),
        "cut.txt.gz": gzip.compress(b"lost")[:-9],
        ".DS_Store": b"\0\0\0\1Bud1",
        ".git/notes.txt": "hidden",
        "photo.jpg": b"\xff\xd8\xff",
        "LICENSE": "Some terms",
    }
    assert list(texts(folder(files)).items()) == [
        ("a.txt", "one\ntwo"),
        ("b/c.TXT", RUSSIAN),
        ("cut.txt.gz", None),
        ("d.md.gz", "id,text\n1,x"),
        ("e.html", "Page"),
        ("empty.txt", None),
        ("1@x", "Mail"),
    ]
    assert "2 files (LICENSE, photo.jpg)" in caplog.text
    assert "1 of 7 documents could not be read in full" in caplog.text


def test_files_without_extensions(folder):
    assert texts(folder({"1": "one", "2": "two", "3.": message("three")})) == {
        "1": "one",
        "2": "two",
        "1@x": "three",
    }


def test_a_maildir_with_folders_of_its_own(folder):
    files = {"cur/1.host.example:2,S": message("a", 1), "new/2.org": message("b", 2)}
    litter = {"tmp/3": message("half", 3), "dovecot-uidlist": "3 V1", ".Sent/new/.keep": ""}
    path = folder(files | litter | {".Sent/cur/4": message("c", 4)})
    assert texts(path) == {"1": "a", "2": "b", "4": "c"}


def test_globs(folder):
    path = folder({"a.txt": "a", "b/c.txt": "c", "b/d.md": "d", "e[1].txt": "e\nf"})
    assert list(texts(path / "**/*.txt")) == ["a.txt", "b/c.txt", "e[1].txt"]
    assert list(texts(f"{path}/b*")) == ["b/c.txt", "b/d.md"]
    assert texts(path / "e[1].txt") == {0: "e", 1: "f"}
    with pytest.raises(retold.InputError, match="no file of that name or pattern"):
        read_table(path / "*.csv")


def test_links_in_a_circle_and_a_name_that_is_not_utf8(folder):
    path = folder({"a.txt": "a", os.fsdecode(b"caf\xe9.txt"): "b"})
    (path / "again").symlink_to(path)
    assert texts(path) == {"a.txt": "a", "caf\\xe9.txt": "b"}


def test_tables_are_stacked_by_what_their_columns_mean(folder, caplog):
    files = {
        "a.csv": "ID;Body;Date\n007;one;2024-03-14",
        "b.jsonl": '{"id": 1234567890123456789, "text": "two", "time": 1710451805}',
        "lang=en/c.tsv": "id\tText\nx\tthree",
        "counts.csv": "day,count\n1,2",
        "empty.parquet": "",
        "README.txt": "Notes",
    }
    table = read_documents(folder(files)).table
    assert table.select("id", "text", "lang").rows() == [
        ("007", "one", None),
        ("1234567890123456789", "two", None),
        ("x", "three", "en"),
    ]
    assert table["time"].dt.day().to_list() == [14, 14, None]
    assert "README.txt" in caplog.text
    assert "counts.csv" in caplog.text


def test_a_broken_table_is_named(folder):
    with pytest.raises(retold.InputError, match=r"b\.jsonl\. Line 1"):
        read_table(folder({"a.jsonl": '{"text": "a"}', "b.jsonl": '{"text": '}))


def test_edge_lists_in_parts(folder):
    path = folder({"part-0": "1 2\n2 3\n", "part-1": "3 1\n", "_SUCCESS": ""})
    assert read_edges(path).rows() == [(1, 2), (2, 3), (3, 1)]
    with pytest.raises(retold.InputError, match="Make them alike"):
        read_edges(folder({"a.csv": "from,to\na,b", "b.csv": "src,dst\nb,c"}, "other"))


def test_a_study_takes_ids_that_come_again_and_is_no_input(folder, tmp_path):
    first = folder({"1.eml": message(STORY), "2.eml": message("", "2@x")})
    study = retold.trace(sorted(first.iterdir()), tmp_path / "study")
    later = folder({"1.eml": message(f"{STORY} today")}, "later")
    for _ in range(2):
        study = retold.add(study, later)
        assert [id[:4] for id in study.documents["id"]] == ["1@x", "2@x", "1@x#"]
    assert len(texts(tmp_path)) == 3
    with pytest.raises(retold.InputError, match="It is a study"):
        read_table(tmp_path / "study")
