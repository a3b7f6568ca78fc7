import os
import random
import resource
from datetime import UTC, datetime

import openpyxl
import polars as pl
import pytest

from retold import InputError
from retold.tables import sheet
from retold.tables.documents import read_documents
from retold.tables.write import check_output, write_table

TEXTS = [
    "=1+1",
    "+x",
    "-y",
    "@z",
    "{=A1}",
    "<r>a&b</r>",
    "http://a.example",
    'a,"b"\n\tc',
    "_x0041_",
]


@pytest.mark.parametrize(
    "suffix", ["parquet", "csv", "tsv", "jsonl", "xlsx", "json", "arrow", "CSV.gz", "jsonl.zst"]
)
@pytest.mark.parametrize("year", [1605, 2024])
def test_documents_survive_a_round_trip(tmp_path, suffix, year):
    frame = pl.DataFrame({"id": ["007", "1234567890123456789", *"abcdefg"], "text": TEXTS})
    frame = frame.with_columns(time=datetime(year, 3, 14, 9, 30, 5, tzinfo=UTC), links=["a", "b"])
    write_table(frame, tmp_path / f"a.{suffix}")
    assert read_documents(tmp_path / f"a.{suffix}").table[frame.columns].rows() == frame.rows()
    assert len(list(tmp_path.iterdir())) == 1


def test_a_worksheet_holds_text_as_text_and_long_numbers_whole(tmp_path):
    frame = pl.DataFrame({"=name": TEXTS[:-1]}).with_columns(id=2**62 + 1, n=7, x=float("nan"))
    write_table(frame, tmp_path / "a.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "a.xlsx").active.rows)
    assert [(row[0].value, row[0].data_type) for row in rows] == [
        (text, "s") for text in ["=name", *TEXTS[:-1]]
    ]
    assert [cell.value for cell in rows[1][1:]] == [str(2**62 + 1), 7, None]


def test_a_list_goes_back_to_lines(tmp_path):
    write_table(pl.DataFrame({"text": ['a, "b"', None, "c"]}), tmp_path / "a.txt")
    assert (tmp_path / "a.txt").read_text() == 'a, "b"\n\nc\n'


@pytest.mark.parametrize(
    ("name", "texts"), [("a.xlsx", ["a"] * 4), ("a.xlsx", ["a" * 40_000]), ("a.txt", ["a\nb"])]
)
def test_what_a_format_cannot_hold_is_saved_beside_it(tmp_path, monkeypatch, name, texts):
    monkeypatch.setattr(sheet, "MAX_ROWS", 3)
    (tmp_path / name).write_text("before")
    with pytest.raises(InputError, match=f"saved as .*{name}.parquet"):
        write_table(pl.DataFrame({"text": texts}), tmp_path / name)
    assert pl.read_parquet(tmp_path / f"{name}.parquet")["text"].to_list() == texts
    assert (tmp_path / name).read_text() == "before"


def test_too_many_rows_for_a_worksheet_are_refused_early(tmp_path):
    with pytest.raises(InputError, match="worksheet holds"):
        check_output(tmp_path / "a.xlsx", rows=2_000_000)


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_never_overwritten(tmp_path, link):
    (tmp_path / "in.csv").write_text("text\na\n")
    link(tmp_path / "in.csv", tmp_path / "out.csv")
    with pytest.raises(InputError, match="already an input"):
        check_output(tmp_path / "out.csv", [None, ["a"], str(tmp_path / "in.csv")])


@pytest.mark.parametrize(
    ("name", "cause"), [("", "is a folder"), ("a.docx", "no format"), ("no/a.csv", "Cannot write")]
)
def test_an_unusable_path_is_refused(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        check_output(tmp_path / name)


def test_a_rewritten_file_keeps_its_link_and_its_privacy(tmp_path):
    real, link = tmp_path / "real.csv", tmp_path / "link.csv"
    real.touch(0o600)
    link.symlink_to(real)
    write_table(pl.DataFrame({"a": [1]}), link)
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("a\n1\n", 0o600)


@pytest.mark.parametrize("suffix", ["parquet", "csv", "jsonl.gz", "xlsx"])
def test_a_full_disk_leaves_the_old_file(cli, tmp_path, suffix):
    chance = random.Random(0)
    edges = "".join(f"{chance.randrange(10**9)} {chance.randrange(99)}\n" for _ in range(5000))
    (old := tmp_path / f"a.{suffix}").write_text("before")

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    result = cli("rank", "-", "-o", old, input=edges, preexec_fn=fill_disk)
    assert result.returncode == 2
    assert result.stderr.splitlines()[-1].startswith("Error: Cannot write")
    assert "Traceback" not in result.stderr
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(old, "before")]
