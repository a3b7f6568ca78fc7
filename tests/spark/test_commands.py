"""Each command writes the same on both engines, and says what Spark lacks."""

import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from typer.testing import CliRunner

from retold.cli.app import build_app

POSTS = """id,time,text
a,2024-01-01 10:00,The bridge stays closed for 10 days says the council
b,2024-01-01 10:30,The bridge stays closed for 12 days says the council
c,2024-01-01 11:00,Nothing like it
"""


@pytest.mark.parametrize(
    ("command", "column", "expected"),
    [
        ("dedupe posts.csv --keep kept.csv", "representative", ["a", "a", "c"]),
        ("neighbors posts.csv -k 1 --min-score 0.9", "neighbor", ["b", "a"]),
        ("rank links.txt --personalize seeds.txt", "node", [2, 3, 1]),
        ("compare links.txt links.txt", "similarity", [1.0] * 5),
        ("trends posts.csv --of terms --top 1 --exact", "count", [2, 1]),
    ],
    ids=lambda value: value.split()[0] if isinstance(value, str) else "",
)
def test_a_command_on_either_engine(engine, command, column, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"posts.csv": POSTS, "links.txt": "1 2\n2 3\n3 2\n", "seeds.txt": "1\n"}
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    arguments = [*command.split(), "--engine", engine, "-o", "out.csv"]
    done = CliRunner().invoke(build_app(), arguments, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    assert pl.read_csv("out.csv")[column].to_list() == expected
    if "--keep" in command:
        assert pl.read_csv("kept.csv")["id"].to_list() == ["a", "c"]


def test_a_submitted_session_is_tuned_and_leaves_no_steps_behind(spark, tmp_path):
    (steps := tmp_path / "steps").mkdir()
    (steps / "mine.txt").touch()
    (script := tmp_path / "job.py").write_text(
        "from retold.spark.session import get_session\n"
        "print(get_session().conf.get('spark.serializer.objectStreamReset'))"
    )
    settings = f"checkpoint.dir={steps}", "ui.enabled=false", "driver.host=127.0.0.1"
    options = [part for setting in settings for part in ("--conf", f"spark.{setting}")]
    submit = Path(sys.executable).with_name("spark-submit")
    command = [submit, "--master", "local[1]", *options, script]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout == "8\n", done.stderr
    assert [path.name for path in steps.iterdir()] == ["mine.txt"]


def test_without_java_the_message_says_what_to_install(cli, tmp_path):
    pytest.importorskip("pyspark")
    bare = {name: value for name, value in os.environ.items() if name != "JAVA_HOME"}
    done = cli("rank", "links.txt", "--engine", "spark", env=bare | {"PATH": str(tmp_path)})
    assert done.returncode == 2
    assert done.stderr.startswith("Error: Spark needs Java 17")


def test_without_the_extra_the_message_says_what_to_install():
    script = "import sys, retold.cli.app; sys.modules['pyspark'] = None; retold.cli.app.main()"
    command = [sys.executable, "-c", script, "dedupe", "posts.csv", "--engine", "spark"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert "retold[spark]" in done.stderr and "Traceback" not in done.stderr
