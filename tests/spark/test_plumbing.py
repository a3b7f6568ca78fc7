import shutil
import signal

import numpy as np
import polars as pl
import pytest

pytest.importorskip("pyspark")

import retold
from retold import InputError
from retold.graphs.components import components
from retold.spark import components as distributed
from retold.spark.frames import from_polars, to_polars
from retold.spark.output import check_target, write_frame
from retold.spark.tasks import map_batches, map_groups
from retold.tables.write import write_table


def test_components_match_the_local_ones_after_contraction(spark, monkeypatch):
    monkeypatch.setattr(distributed, "EDGES_IN_A_TASK", 150)
    a, b = np.random.default_rng(0).integers(0, 400, (2, 260))
    edges = from_polars(spark, pl.DataFrame({"a": a, "b": b})).repartition(3)
    found = to_polars(distributed.connected_components(edges))
    expected = {v: low for v, low in enumerate(components(a, b, 400).tolist()) if v != low}
    assert sorted(found.rows()) == sorted(expected.items())


def test_groups_arrive_whole(spark, small_pieces):
    rows = spark.range(1000).selectExpr("cast(sqrt(id) as long) as key")
    counts = map_groups(
        rows, ["key"], lambda rows: rows.group_by("key").len(), "key long, len long"
    )
    assert sorted(to_polars(counts).rows()) == [
        (k, min(2 * k + 1, 1000 - k * k)) for k in range(32)
    ]


def test_a_task_has_one_thread(spark):
    def threads(_):
        from retold.runtime.threads import thread_count

        return pl.DataFrame({"polars": [pl.thread_pool_size()], "ours": [thread_count()]})

    counts = map_batches(spark.range(2), threads, "polars int, ours int")
    assert set(to_polars(counts).rows()) == {(1, 1)}


def test_a_worker_whose_socket_is_closed_ends_without_a_traceback(spark):
    def action(_):
        return pl.DataFrame({"silent": [signal.getsignal(signal.SIGPIPE) == signal.SIG_DFL]})

    assert to_polars(map_batches(spark.range(1), action, "silent boolean")).item()


def test_a_worker_needs_no_writable_cache_folder(spark, tmp_path, monkeypatch):
    package = tmp_path / "retold"
    shutil.copytree(*retold.__path__, package, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in [package, *package.glob("**/")]:
        (folder / "__pycache__").touch()  # A file in the way blocks root too.
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], package / "__pycache__")
    for name, path in (homes | {"PYTHONPATH": tmp_path}).items():
        monkeypatch.setitem(spark.sparkContext.environment, name, str(path))

    def work(_):
        from retold.graphs import components as module

        roots = module.components(np.array([0, 3]), np.array([2, 1]), 4)
        return pl.DataFrame({"file": [module.__file__], "roots": [roots.tolist()]})

    found = map_batches(spark.range(1, numPartitions=1), work, "file string, roots array<int>")
    assert to_polars(found).rows() == [(str(package / "graphs/components.py"), [0, 1, 0, 1])]
    assert not list(tmp_path.rglob("*.nbi"))


def test_output_equals_the_local_writers_and_replaces_only_a_result(spark, tmp_path):
    rows = pl.DataFrame(
        {"id": [1, 2, 3], "text": ['a "b"\nc', None, "é"], "tags": [["x"], [], None]}
    )
    frame = from_polars(spark, rows)
    write_table(rows, tmp_path / "local.csv")
    write_frame(frame, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == (tmp_path / "local.csv").read_bytes()

    for _ in range(2):
        check_target(spark, tmp_path / "out.parquet", [])
        write_frame(frame, tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").equals(rows)
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "local.csv",
        "out.csv",
        "out.parquet",
    ]

    with pytest.raises(InputError, match="already an input"):
        check_target(spark, tmp_path / "out.parquet", [tmp_path / "out.parquet"])
    (tmp_path / "out.parquet" / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="not an earlier result"):
        check_target(spark, tmp_path / "out.parquet", [])
