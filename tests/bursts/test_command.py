import json
import os
import pty
import re
import select
import subprocess
import sys
import time
from contextlib import contextmanager

import polars as pl

import retold
from tests.bursts.streams import posts

PATIENCE = 120


@contextmanager
def running(*arguments, stdout=subprocess.PIPE, stderr=None):
    command = [sys.executable, "-m", "retold", "trends", *map(str, arguments)]
    terminal = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    with subprocess.Popen(command, 0, None, subprocess.PIPE, stdout, stderr, env=terminal) as child:
        try:
            yield child
        finally:
            child.kill()


def read_until(descriptor, wanted):
    seen = b""
    while wanted not in seen:
        assert select.select([descriptor], [], [], PATIENCE)[0]
        more = os.read(descriptor, 1 << 16)
        assert more
        seen += more
    return seen


def test_a_pipe_gets_each_window_as_it_closes_and_a_kill_loses_nothing(tmp_path, cli):
    table, state = posts(3, 50), tmp_path / "state"
    with running("--top", 1, "--state", state) as child:
        child.stdin.write(table[:60].write_ndjson().encode())
        first = read_until(child.stdout.fileno(), b"\n")
        deadline = time.monotonic() + PATIENCE
        while not state.exists() and time.monotonic() < deadline:
            time.sleep(0.02)
    rest = cli("trends", "--top", 1, "--state", state, input=table.write_ndjson())
    assert "Resuming after the 60 rows" in rest.stderr
    rows = [json.loads(line) for line in (first.decode() + rest.stdout).splitlines()]
    names = ["term", "count", "error", "lift", "texts"]
    assert pl.DataFrame(rows).select(names).equals(retold.trends(table, top=1).select(names))


def test_a_quiet_stream_of_lines_closes_its_window_by_the_clock():
    with running("--window", "0.2s") as child:
        child.stdin.write(b"flood warning\n")
        row = json.loads(read_until(child.stdout.fileno(), b"\n"))
    assert (row["term"], row["closed"]) == ("flood warning", True)


def test_a_note_goes_above_the_open_window_where_it_is_not_erased():
    ours, theirs = pty.openpty()
    with running("--window", "all", stdout=theirs, stderr=theirs) as child:
        child.stdin.write(b'{"text": "flood warning"}\n')
        read_until(ours, b"so far")
        child.stdin.write(b'{"text": "flo\n{"text": "flood warning"}\n')
        seen = read_until(ours, b"Left out")
    os.close(ours)
    os.close(theirs)
    # The table's lines are cleared, and then comes the note.
    assert re.search(rb"\x1b\[2K(\x1b\[33m)?So far: Left out", seen)


def test_a_terminal_shows_the_open_window_as_plain_text():
    ours, theirs = pty.openpty()
    with running("--window", "all", stdout=theirs) as child:
        child.stdin.write(b"[red]flood warning\x1b]0;title\x07\n")
        seen = read_until(ours, b"red flood warning")
    os.close(ours)
    os.close(theirs)
    assert b"so far" in seen
    assert b"[red]flood" in seen
    assert b"\x1b]0;" not in seen


def test_a_table_on_a_pipe_is_not_taken_for_lines(cli):
    result = cli("trends", input="time,text\n2024-01-02,c d\n2024-01-01,a b\n")
    assert [json.loads(line)["term"] for line in result.stdout.splitlines()] == ["a b", "c d"]
