import json
import sys
from datetime import UTC, datetime

import polars as pl

from retold.cli.output import emit

HOSTILE = "\x1b]0;title\x07\x1b[2J[bold]red\u202e\x9b"


def test_a_pipe_gets_every_row_as_json_lines(capfd):
    emit(pl.DataFrame({"id": range(100), "text": HOSTILE}), None)
    rows = [json.loads(line) for line in capfd.readouterr().out.splitlines()]
    assert rows == [{"id": at, "text": HOSTILE} for at in range(100)]


def test_a_terminal_gets_a_short_table_without_control_codes(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "dumb")
    time = datetime(1605, 11, 5, tzinfo=UTC)
    emit(pl.DataFrame({"id": range(100), HOSTILE: HOSTILE, "time": time, "score": 1 / 3}), None)
    shown = capsys.readouterr().out
    assert shown.replace("\n", "").isprintable()
    assert shown.count("0.3333") == shown.count("1605-11-05 ") == 40
    assert "[bold]red" in shown
