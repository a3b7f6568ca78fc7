import json
from itertools import permutations

import polars as pl
import pytest

from retold import InputError
from retold.tables.read import read_table
from retold.tables.write import write_table

KINDS = [1700000000, False, {"k": 1}, [1]]


def as_lines(rows):
    return "\n".join(map(json.dumps, rows))


@pytest.mark.parametrize(
    ("values", "save"),
    [(values, as_lines) for values in permutations(KINDS, 2)]
    # In an array, Polars reads false among numbers as 0, so KINDS[0] is left out.
    + [(values, json.dumps) for values in permutations(KINDS[1:], 2)],
)
def test_a_field_whose_type_varies_is_read_as_json_text(tmp_path, values, save):
    rows = [{"likes": 3, "edited": value, "user": {"flair": value}} for value in (*values, None)]
    (tmp_path / "posts.json").write_text(save(rows))
    table = read_table(tmp_path / "posts.json")
    expected = [*map(json.dumps, values), None]
    assert table["edited"].to_list() == table["user"].struct["flair"].to_list() == expected
    assert table["likes"].to_list() == [3, 3, 3]


def test_a_mixed_field_beside_an_integer_that_outgrows_its_example(tmp_path):
    rows = [{"id": 1, "x": False}, {"id": 2, "x": 5}, {"id": 2**64, "x": 5}]
    (tmp_path / "posts.jsonl").write_text(as_lines(rows))
    assert read_table(tmp_path / "posts.jsonl").rows() == [(1, "false"), (2, "5"), (2**64, "5")]


@pytest.mark.parametrize("suffix", [".jsonl", ".json", ".csv", ".xlsx"])
def test_bytes_are_written_as_text_or_saved_as_parquet(tmp_path, suffix):
    path = tmp_path / f"kept{suffix}"
    write_table(pl.DataFrame({"text": ["café".encode()], "n": 1}), path)
    assert read_table(path)["text"].to_list() == ["café"]
    for cell in (b"\xff", {"image": b"\xff"}):
        with pytest.raises(InputError, match=r"'photo' holds raw bytes.*is saved as"):
            write_table(pl.DataFrame({"photo": [cell]}), path)


def test_an_array_reads_like_its_lines(tmp_path):
    path = tmp_path / "posts.json"
    path.write_text('[{"text": "a", "edited": false}, {"text": "b", "edited": 1700000000}]')
    assert read_table(path)["edited"].to_list() == ["false", "1700000000"]
