"""One JVM for all tests, on loopback."""

import os
import shutil

import pytest


@pytest.fixture(scope="session")
def spark():
    pytest.importorskip("pyspark")
    if not shutil.which("java") and "JAVA_HOME" not in os.environ:
        pytest.skip("Spark needs Java")
    from retold.spark.session import get_session

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_DRIVER_MEMORY", "1g")
        session = get_session("local[2]")
    session.conf.set("spark.sql.shuffle.partitions", "2")
    yield session
    session.stop()


@pytest.fixture(params=["local", "spark"])
def engine(request):
    """Run a test on each engine. Pass it on as engine=."""
    if request.param == "spark":
        request.getfixturevalue("spark")
    return request.param


@pytest.fixture
def small_pieces(spark, monkeypatch):
    """Read even a tiny file as a long one is read: in blocks, and into many pieces."""
    from retold.spark import files

    monkeypatch.setattr(files, "SIZES", files.Sizes(whole=0, block=1500, top=300, piece=1000))
    spark.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", "25")
    yield
    spark.conf.unset("spark.sql.execution.arrow.maxRecordsPerBatch")
