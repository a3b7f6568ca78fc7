import json
import os
import pty
import select
import signal
import subprocess
import sys

import polars as pl
import pytest

from tests.knn.strings import phrases


@pytest.fixture
def names(tmp_path):
    (tmp_path / "names.txt").write_text("lamp\n\nlamps\nzebra\n")
    return "names.txt"


def test_a_pipe_gets_json_lines_and_the_summary_goes_aside(cli, names):
    done = cli("neighbors", names, "--metric", "levenshtein", "-k", "all", "--min-score", "0.8")
    assert json.loads(done.stdout.splitlines()[0]) == {
        "id": 0,
        "neighbor": 2,
        "score": 0.8,
        "rank": 1,
    }
    assert "No text in 1 row" in done.stderr and "similarities computed" in done.stderr


def test_a_workbook_gets_the_texts(cli, names, tmp_path):
    assert cli("neighbors", names, "-k", "1", "-o", "out.xlsx").returncode == 0
    assert pl.read_excel(tmp_path / "out.xlsx").row(0)[-2:] == ("lamp", "lamps")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.txt"], "missing.txt"),
        (["names.txt", "-k", "few"], "k must be"),
        (["names.txt", "--costs", "a"], "three whole numbers"),
        (["names.txt", "-o", "names.txt"], "already an input"),
        (["names.txt", "-o", "nowhere/out.graphml"], "Cannot write"),
    ],
)
def test_bad_usage_gets_one_line(cli, names, arguments, message):
    done = cli("neighbors", *arguments)
    assert done.returncode == 2 and message in done.stderr and done.stderr.count("\n") == 1


def test_a_terminal_shows_progress_and_ctrl_c_leaves_nothing(tmp_path):
    (tmp_path / "many.txt").write_text("\n".join(phrases(30_000, words=(20, 30))))
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "retold", "neighbors", "many.txt", "--method", "exact"]
    process = subprocess.Popen(
        [*command, "-o", "out.csv"],
        cwd=tmp_path,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
    )
    try:
        shown = b""
        while b"Likely neighbours" not in shown:
            assert select.select([screen], [], [], 120)[0], shown
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    finally:
        process.kill()
        os.close(screen)
        os.close(terminal)
    assert [path.name for path in tmp_path.iterdir()] == ["many.txt"]
