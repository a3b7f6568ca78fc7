"""The kernel cache, tried on a copy of the runtime with two small modules of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import retold

HELPER = """
from retold.runtime.jit import inline

@inline
def step():
    return {}
"""
CALLER = """
from retold.helper import step
from retold.runtime.jit import kernel

@kernel
def advance(value):
    return value + step()
"""
TAKES_A_TUPLE = """
from typing import NamedTuple
from retold.runtime.jit import kernel

class {0}(NamedTuple):
    value: int

@kernel
def unpack(box):
    return box.value + 1

def advance(value):
    return unpack({0}(value))

advance.stats = unpack.stats
"""
SCRIPT = "from retold.caller import advance as f; print(f(40), len(f.stats.cache_hits))"


@pytest.fixture
def package(tmp_path):
    package = tmp_path / "retold"
    runtime = Path(retold.__file__).parent / "runtime"
    shutil.copytree(runtime, package / "runtime", ignore=shutil.ignore_patterns("__pycache__"))
    (package / "__init__.py").touch()
    (package / "helper.py").write_text(HELPER.format(1))
    (package / "caller.py").write_text(CALLER)
    return package


def run(package, **variables):
    """The kernel's answer, and whether it came from the cache."""
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-B", "-c", SCRIPT]
    output = subprocess.check_output(command, cwd=package.parent, env=environment | variables)
    answer, hits = map(int, output.split())
    return answer, bool(hits)


def test_the_cache_is_reused_until_an_imported_file_changes(package):
    assert run(package) == (41, False)
    assert run(package) == (41, True)
    (package / "helper.py").write_text(HELPER.format(2))
    assert run(package) == (42, False)


def test_a_stale_cache_may_name_a_class_that_is_gone(package):
    for name in ("Old", "New"):
        (package / "caller.py").write_text(TAKES_A_TUPLE.format(name))
        assert run(package) == (41, False)


def test_kernels_work_with_no_writable_cache_folder(package):
    # A file in the way blocks root too, which permissions would not.
    blocked = package / "__pycache__"
    blocked.touch()
    for _ in range(2):
        assert run(package, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == (41, False)
