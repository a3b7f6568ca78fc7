import json
import sys

import pytest

from retold.cli.commands.dedupe import dedupe

ROWS = "id,text,zip\na,The bridge stays closed for 10 days says the council,00501\n"
NEAR_COPY = "b,The bridge stays closed for 12 days says the council,00544\n"


@pytest.fixture(autouse=True)
def posts(tmp_path):
    (tmp_path / "posts.csv").write_text(ROWS + NEAR_COPY)


def test_it_writes_the_result_the_kept_rows_and_the_clusters(cli, tmp_path):
    done = cli("dedupe", "posts.csv", "--keep", "clean.csv", "--clusters", "clusters.csv")
    assert [json.loads(line)["representative"] for line in done.stdout.splitlines()] == ["a", "a"]
    assert (tmp_path / "clean.csv").read_text() == ROWS
    assert "closed for … days" in (tmp_path / "clusters.csv").read_text()
    assert "char:3" in done.stderr
    assert "Wrote clean.csv.\nWrote clusters.csv." in done.stderr
    assert '"10" → "12"' in done.stderr


def test_a_terminal_gets_the_largest_clusters(tmp_path, capsys, monkeypatch):
    (tmp_path / "posts.csv").write_text(f"{ROWS}{NEAR_COPY}c,Nothing like it,00601\n")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    dedupe(str(tmp_path / "posts.csv"))
    shown = capsys.readouterr().out
    assert "closed for … days" in shown and "Nothing like it" not in shown


@pytest.mark.parametrize("options", [("--keep", "posts.csv"), ("--keep", "a.csv", "-o", "a.csv")])
def test_no_file_is_written_over(cli, tmp_path, options):
    done = cli("dedupe", "posts.csv", *options)
    assert done.returncode == 2
    assert "already an input or output" in done.stderr
    assert [file.read_text() for file in tmp_path.iterdir()] == [ROWS + NEAR_COPY]
