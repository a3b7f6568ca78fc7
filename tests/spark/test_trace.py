import json

import pytest

import retold
from retold.evaluation.planted import plant_news

pytest.importorskip("pyspark")
from tests.spark.same_study import assert_same_study


@pytest.fixture(scope="module")
def news():
    return plant_news(500, seed=5).documents.select("id", "time", "source", "text")


def test_spark_writes_the_local_study_which_can_be_searched_and_added_to(spark, tmp_path, news):
    news[:400].sample(fraction=1, shuffle=True, seed=0).write_parquet(tmp_path / "news.parquet")
    options = {"data": tmp_path / "news.parquet", "sources": news.select("source", kind=1)}
    local = retold.trace(output=tmp_path / "local", **options)
    spark.conf.set("spark.retold.shardSize", news["text"].str.len_bytes().sum() * 3 // 5)
    try:
        found = retold.trace(output=tmp_path / "spark [1]", engine="spark", **options)
    finally:
        spark.conf.unset("spark.retold.shardSize")
    assert_same_study(found, local)
    parts = json.loads((found.path / "study.json").read_text())["tables"]
    assert len(parts["documents"]) == 2
    files = {f.relative_to(found.path).as_posix() for f in found.path.rglob("*") if f.is_file()}
    assert files - {"study.json", ".retold.lock"} == {p for names in parts.values() for p in names}

    word = found.memes["text"][0].split()[3]
    assert found.search(word)["id"].equals(local.search(word)["id"])
    assert_same_study(retold.add(found, news[400:]), retold.add(local, news[400:]))
