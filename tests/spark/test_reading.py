import gzip
from compression import zstd

import polars as pl
import pytest
from polars.testing import assert_frame_equal

pytest.importorskip("pyspark")

from retold import InputError
from retold.spark.corpus import ROW, read_corpus
from retold.spark.frames import to_polars
from retold.spark.session import plain_errors
from retold.tables.documents import Columns, read_documents

# Only the last rows show that the day comes first, and that the clock has seconds.
POSTS = pl.DataFrame(
    {
        "body": [
            None if row % 17 == 3 else f'post {row}, "so"\nit goés' + "!" * (row % 5)
            for row in range(120)
        ],
        "date": [f"0{1 + row % 9}/02/2024 10:{row % 60:02}:00" for row in range(119)]
        + ["25/02/2024 10:00:07"],
        "author": [f"user {row % 7}" for row in range(120)],
        "likes": [str(row) for row in range(120)],
    }
)


def assert_same_documents(spark, data, local, columns):
    expected = read_documents(local, columns).table
    corpus = read_corpus(spark, [data], columns)
    assert corpus.source.index.height > 3
    assert corpus.count == expected.height
    assert_frame_equal(to_polars(corpus.table).sort(ROW).drop(ROW), expected)


@pytest.mark.parametrize("name", ["a [1] b%20.csv.gz", "posts.jsonl.zst", "posts.parquet"])
def test_a_file_in_pieces_reads_as_it_does_whole(spark, small_pieces, tmp_path, name):
    path = tmp_path / name
    if "csv" in name:
        path.write_bytes(gzip.compress(b"Exported posts\n\n" + POSTS.write_csv().encode()))
    elif "jsonl" in name:
        path.write_bytes(zstd.compress(POSTS.write_ndjson().encode()))
    else:
        POSTS.write_parquet(path)
    assert_same_documents(spark, path, path, Columns(where="likes >= 40 AND id <> 50"))


def test_a_folder_is_one_table_in_the_order_of_its_names(spark, tmp_path):
    for part, rows in enumerate(POSTS.iter_slices(25)):
        rows.write_csv(tmp_path / f"{part}.csv")
    assert_same_documents(spark, tmp_path, POSTS, Columns())


def test_blank_lines_keep_their_numbers(spark, small_pieces, tmp_path):
    path = tmp_path / "lines.txt"
    path.write_bytes(
        b"".join(b"line %d of the list\r\n" % n + b"\r\n" * (n % 3) for n in range(300))
    )
    assert_same_documents(spark, path, path, Columns())


def test_faults_in_a_late_piece_are_named_as_the_local_engine_names_them(spark, small_pieces):
    for last in (None, 0):
        rows = pl.DataFrame({"id": [*range(299), last], "text": "some words"})
        with pytest.raises(InputError) as local:
            read_documents(rows)
        with pytest.raises(InputError) as distributed, plain_errors():
            read_corpus(spark, [rows], Columns())
        assert str(distributed.value) == str(local.value)
