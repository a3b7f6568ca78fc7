"""retold in other people's processes: threads, forks, and an install that cannot be written."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import retold
from retold.runtime import forks
from tests.drift import graphs
from tests.safety.commands import CONTEXT
from tests.study.posts import SAYING, amid

TEXTS = [amid(n % 20, SAYING) for n in range(30)]


def every_job(folder):
    study = retold.add(retold.trace(TEXTS[:25], folder), TEXTS[25:])
    tables = [
        study.mentions,
        study.search("harbour"),
        retold.neighbors(TEXTS).table,
        retold.dedupe(TEXTS).table,
        retold.passages(TEXTS),
        retold.trends(TEXTS, window=10),
        retold.rank(graphs.series(1)[0]),
        retold.watch(graphs.series(2)).table,
    ]
    return [table.rows() for table in tables]


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return every_job(tmp_path_factory.mktemp("alone"))


def in_threads(folder):
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(every_job, [folder / str(n) for n in range(4)]))


def test_a_forked_process_runs_every_job_from_several_threads_at_once(tmp_path, expected):
    with CONTEXT.Pool(1) as pool:
        assert pool.apply(in_threads, [tmp_path]) == [expected] * 4


def test_threads_share_one_study(tmp_path):
    study = retold.trace(TEXTS, tmp_path)
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda n: study.search("harbour", limit=n).height, range(1, 7))) == [
            *range(1, 7)
        ]


@pytest.mark.filterwarnings("ignore:This process")
def test_a_fork_after_polars_has_run_is_refused_rather_than_left_hanging(monkeypatch):
    retold.dedupe(TEXTS)
    monkeypatch.setattr(forks, "_PATIENCE", 0.2)
    if not (child := os.fork()):
        try:
            retold.dedupe(TEXTS)
        except retold.InputError as error:
            os._exit(7 * ("forkserver" in str(error)))
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7


def test_an_install_that_cannot_be_written_works_without_a_home(tmp_path):
    """A file in the way blocks root too, which permissions would not."""
    package = tmp_path / "site" / "retold"
    shutil.copytree(Path(retold.__file__).parent, package, ignore=lambda *_: ["__pycache__"])
    for module in package.rglob("__init__.py"):
        (module.parent / "__pycache__").touch()
    (tmp_path / "edges.csv").write_text("source,target\na,b\n")
    files = set(tmp_path.rglob("*"))
    script = "import retold.cli.app as app; print(app.__file__, flush=True); app.main()"
    done = subprocess.run(
        [sys.executable, "-c", script, "rank", "edges.csv"],
        cwd=tmp_path,
        env={"HOME": str(package / "__pycache__"), "PYTHONPATH": str(package.parent)},
        capture_output=True,
        text=True,
    )
    assert '{"node":"b","score":0.6491' in done.stdout, done.stderr
    assert done.stdout.startswith(str(package))
    assert set(tmp_path.rglob("*")) == files
