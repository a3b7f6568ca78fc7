"""What every command may and may not do with -o, and with text that it shows."""

import json
import os
import pty
import shutil
from functools import partial

import openpyxl
import polars as pl
import pytest

import retold
from retold.runtime.staging import staged
from retold.tables.write import write_table
from tests.drift import graphs
from tests.safety.commands import Command, run
from tests.study.posts import SAYING, at, posts

HOSTILE = "=1+1\x1b]0;x\x07\x1b[2J\x9b2J\u202e"
# Each command up to its -o, and a file that it reads.
COMMANDS = {
    "neighbors posts.csv --against other.csv": "other.csv",
    "dedupe posts.csv": "posts.csv",
    "passages posts.csv --against other.csv": "other.csv",
    "trace posts.csv": "posts.csv",
    "trends posts.csv": "posts.csv",
    "search study bridge": "study/study.json",
    "rank days/day0.csv": "days/day0.csv",
    "compare days/day0.csv days/day1.csv": "days/day1.csv",
    "watch days": "days/day1.csv",
    "report study": "link.html",
    "evaluate alignment posts.csv other.csv": "other.csv",
    "evaluate memes study posts.csv": "study/study.json",
    "evaluate flow study posts.csv": "posts.csv",
    "evaluate neighbors posts.csv": "posts.csv",
    "evaluate ranking study posts.csv": "study/study.json",
    "evaluate drift days": "days/day1.csv",
    "demo --no-serve --documents 50": "posts.csv",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outputs")
    rows = ((f"{HOSTILE}{n}", at(minutes=n), f"{HOSTILE} {SAYING} {HOSTILE} {n}") for n in range(3))
    table = posts(*rows).with_columns(id="source", title=pl.lit(HOSTILE))
    for name in ("posts.csv", "other.csv"):
        table.write_csv(folder / name)
    retold.trace(table, folder / "study").search("bridge")
    (folder / "link.html").symlink_to("study/study.json")
    named = [graph.select(pl.format(HOSTILE + "{}", pl.col(n)).alias(n) for n in graph.columns)
             for graph in (*graphs.series(2), graphs.broken(graphs.series(1)[0]))]  # fmt: skip
    graphs.write(named, folder / "days")
    return folder


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("command", COMMANDS)
def test_a_bad_output_is_refused_and_nothing_changes(folder, command):
    before, page = contents(folder), "html" if "report" in command else "csv"
    outputs = [COMMANDS[command], "days", f"missing/result.{page}"]
    started = [Command(folder, *command.split(), "-o", output) for output in outputs]
    for output, done in zip(outputs, [each.wait() for each in started], strict=True):
        assert done.refused(output.partition("/")[0]), done
        assert done.error.count("\n") == 1 + ("demo" in command), "It began the work."
    assert contents(folder) == before


def redirect_input(name):
    os.dup2(os.open(name, os.O_RDONLY), 0)


def test_inputs_are_spared_however_they_are_named(folder, tmp_path):
    shutil.copytree(folder, tmp_path, symlinks=True, dirs_exist_ok=True)
    os.mkfifo(tmp_path / "pipe.csv")
    before = contents(tmp_path)
    for command, cause in {
        "dedupe - -o posts.csv": "already an input",
        "dedupe *.csv -o other.csv": "among the inputs",
        "dedupe days -o days/new.csv": "among the inputs",
        "dedupe posts.csv -o study/memes/mine.parquet": "part of a study",
        "dedupe posts.csv -o pipe.csv": "pipe or a device",
        f"dedupe posts.csv -o {'n' * 300}.csv": "too long",
        "trace study/documents/*.parquet -o study": "part of the study",
        "trends posts.csv --state posts.csv": "already an input",
        "watch days --state days": "among the snapshots",
    }.items():
        done = run(tmp_path, *command.split(), prepare=[partial(redirect_input, "posts.csv")])
        assert done.refused(cause), done
    assert contents(tmp_path) == before
    assert run(tmp_path, "search", "study", "bridge", "-o", "study/hits.parquet").status == 0


def test_the_folder_of_a_watch_does_not_pass_for_a_study(tmp_path):
    (tmp_path / "index").mkdir()
    (tmp_path / "index" / "notes.txt").write_text("mine")
    retold.watch(graphs.series(1), state=tmp_path)
    with pytest.raises(retold.InputError, match="not a study"):
        retold.trace([SAYING], tmp_path)


def test_the_longest_file_name_can_be_written(tmp_path):
    write_table(pl.DataFrame({"a": [1]}), path := tmp_path / f"{'é' * 125}.csv")
    assert list(tmp_path.iterdir()) == [path]


def test_a_draft_in_use_is_not_swept_away(tmp_path):
    with staged(tmp_path / "a.csv") as slow:
        slow.write_text("slow")
        write_table(pl.DataFrame({"quick": [1]}), tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == "slow"


def test_a_page_keeps_its_link_and_its_privacy(tmp_path):
    (real := tmp_path / "real.html").touch(0o600)
    (tmp_path / "link.html").symlink_to(real)
    retold.watch(graphs.series(2)).report(tmp_path / "link.html")
    assert ("<svg" in real.read_text(), real.stat().st_mode & 0o777) == (True, 0o600)


def test_a_worksheet_from_the_command_holds_no_formula(folder, tmp_path):
    assert run(folder, "dedupe", "posts.csv", "-o", tmp_path / "a.xlsx").status == 0
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "a.xlsx").active for cell in row]
    assert {cell.data_type for cell in cells if str(cell.value).startswith("=1+1")} == {"s"}


def test_an_emoji_counts_twice_in_a_cell(tmp_path):
    with pytest.raises(retold.InputError, match="cell holds"):
        write_table(pl.DataFrame({"text": ["🙂" * 20_000]}), tmp_path / "a.xlsx")


def show_on(terminal):
    os.environ["TERM"] = "dumb"  # So that we send no codes of our own.
    for stream in (1, 2):
        os.dup2(os.open(terminal, os.O_WRONLY | os.O_NOCTTY), stream)


@pytest.mark.parametrize(
    "command",
    [
        *(command for command in COMMANDS if command.split()[0] in ("neighbors", "passages")),
        *("dedupe posts.csv", "trace posts.csv -o {}", "trends posts.csv", "search study bridge"),
        *("rank days/day0.csv", "watch days", "dedupe posts.csv --id title"),
    ],
)
def test_no_control_code_reaches_a_terminal(folder, tmp_path, command):
    screen, terminal = pty.openpty()
    showing = partial(show_on, os.ttyname(terminal))
    started = Command(folder, *command.format(tmp_path).split(), prepare=[showing])
    os.set_blocking(screen, False)
    with os.fdopen(screen, "rb", 0) as file, os.fdopen(terminal):
        shown = b""
        while started.is_running():
            shown += file.read() or b""
        shown = (shown + (file.read() or b"")).decode()
    started.wait()
    assert "=1+1" in shown
    assert "".join(shown.split()).isprintable(), shown


def test_a_pipe_gets_control_codes_escaped(folder):
    out = run(folder, "dedupe", "posts.csv").out
    assert out.replace("\n", "").isprintable()
    assert json.loads(out.partition("\n")[0])["id"] == f"{HOSTILE}0"
