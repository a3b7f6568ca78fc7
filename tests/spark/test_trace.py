"""What only Spark itself can show. The steps are tested without it, which is quicker."""

import gc
import json
import secrets

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import retold
from retold.evaluation.planted import plant_news
from retold.runtime.errors import InputError

pytest.importorskip("pyspark")
import retold.spark
from retold.spark.frames import from_polars, to_polars
from retold.spark.shards import steps
from retold.spark.shards.dealing import SHARD_SIZE
from retold.spark.shards.parcels import Send
from tests.spark.same_study import assert_same_study


@pytest.fixture(scope="module")
def news():
    return plant_news(300, seed=5).documents.select("id", "time", "source", "text")


@pytest.fixture
def far(spark, tmp_path):
    """Another of Hadoop's file systems, which shows the folder tmp_path."""
    name = f"mount{secrets.token_hex(4)}"
    spark.conf.set(f"fs.viewfs.mounttable.{name}.link./far", tmp_path.as_uri())
    return f"viewfs://{name}/far"


def assert_only_parts(folder):
    parts = json.loads((folder / "study.json").read_text())["tables"].values()
    files = {file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()}
    files = {name for name in files if not name.endswith(".crc")}
    assert files - {"study.json", ".retold.lock"} == {name for names in parts for name in names}


def test_spark_writes_the_local_study_which_can_be_searched_and_added_to(spark, tmp_path, news):
    news[:250].sample(fraction=1, shuffle=True, seed=0).write_parquet(tmp_path / "news.parquet")
    options = {"data": tmp_path / "news.parquet", "sources": news.select("source", kind=1)}
    local = retold.trace(output=tmp_path / "local", **options)
    older = retold.trace(news[:9], tmp_path / "spark [1]")
    spark.conf.set(SHARD_SIZE, str(news["text"].str.len_bytes().sum() * 3 // 5))
    try:
        found = retold.trace(output=older.path, engine="spark", **options)
    finally:
        spark.conf.unset(SHARD_SIZE)
    assert_same_study(found, local)
    assert len(list(found.path.glob("documents/*"))) == 2
    assert_only_parts(found.path)

    word = found.memes["text"][0].split()[3]
    assert found.search(word)["id"].equals(local.search(word)["id"])
    assert_same_study(retold.add(found, news[250:]), retold.add(local, news[250:]))


def test_a_frame_is_traced_to_another_file_system(spark, tmp_path, far, news):
    table = news[:100].drop("id", "source")
    memes = retold.spark.trace(from_polars(spark, table), f"{far}/study", memes="shingles")
    local = retold.trace(table, tmp_path / "local", memes="shingles")
    assert_same_study(retold.Study.open(tmp_path / "study"), local)
    assert_only_parts(tmp_path / "study")
    assert_frame_equal(to_polars(memes), local.memes, check_row_order=False, check_dtypes=False)


def test_nothing_is_lost_or_left_by_a_refusal(spark, tmp_path, far):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "notes.txt").write_text("Keep this.")
    for folder in (tmp_path, far):
        with pytest.raises(InputError, match="mine exists"):
            retold.spark.trace(["A text."], f"{folder}/mine")
        with pytest.raises(InputError, match="There is no file"):
            retold.spark.trace(tmp_path / "absent.csv", f"{folder}/study")
    with pytest.raises(InputError, match=r"Use retold\.spark\.trace"):
        retold.trace(["A text."], f"{far}/study", engine="spark")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["mine", "notes.txt"]


def test_steps_that_nothing_needs_are_deleted_as_the_job_goes_on(spark, monkeypatch):
    def step(inbox):
        yield Send("shard", pl.DataFrame({"shard": [inbox.shard]}))

    def saved():
        # To list the steps themselves would keep them alive.
        return {about.id() for about in spark.sparkContext._jsc.sc().getRDDStorageInfo()}

    monkeypatch.setattr(steps, "_FEW_SHARDS", 1)
    shards, before = steps.Shards(spark, 2), saved()
    gc.disable()
    try:
        mail = shards.run("First", step)
        [first] = saved() - before
        for _ in range(30):  # Spark deletes on a thread of its own.
            mail = shards.run("Next", step, mail)
            if first not in saved():
                break
    finally:
        gc.enable()
    assert first not in saved()
    assert mail.collect("shard").take("shard")["shard"].to_list() == [0, 1]
