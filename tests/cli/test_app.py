import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

import retold
from retold.cli.app import build_app

MANUAL = "".join(page.read_text() for page in (Path(__file__).parents[2] / "docs").rglob("*.md"))


def commands(group=None, path="retold"):
    for name, command in (group or get_command(build_app())).commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{path} {name}")
        else:
            yield pytest.param(f"{path} {name}", command, id=f"{path} {name}")


@pytest.mark.parametrize(("name", "command"), list(commands()))
def test_every_command_has_help_a_function_and_a_manual(name, command):
    assert command.help and callable(getattr(retold, name.split()[1])) and name in MANUAL
    options = [option for option in command.params if option.opts[0].startswith("-")]
    assert [option.name for option in options if not option.help] == []
    assert [o.opts for o in options if not any(flag in MANUAL for flag in o.opts)] == []


def test_help_imports_nothing_heavy():
    code = "import sys, retold.cli.app as app; app.build_app(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "numpy", "polars", "pyarrow"} & set(loaded)
