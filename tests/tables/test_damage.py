"""Whatever happens to a file, reading it gives a table or an InputError."""

import random
from contextlib import suppress

import polars as pl
import pytest

from retold import InputError
from retold.tables.documents import read_documents
from retold.tables.edges import read_edges
from retold.tables.write import write_table

TABLE = pl.DataFrame(
    {
        "source": ["a", "Zoë", "7"],
        "target": ["7", "a", None],
        "weight": [1.5, 2, 3],
        "text": ['say "no", twice', "two\nlines", None],
        "date": ["2024-03-14 09:30", "5 May 1605", "1710451805"],
    }
)
SCRAPS = [b"", *(bytes([byte]) for byte in b'",;\t\r\n #[]{}:\\\x00\xe9'), b"null", b"\n\n"]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "json", "xlsx", "csv.gz"])
def test_a_damaged_file_never_gives_a_traceback(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    write_table(TABLE, path)
    whole, chance = path.read_bytes(), random.Random(0)
    for _ in range(40):
        content = bytearray(whole)
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(content) + 1)
            content[at : at + chance.choice([0, 1, 1, 30, 10_000])] = chance.choice(SCRAPS)
        path.write_bytes(content)
        with suppress(InputError):
            assert read_documents(path).table["text"].count() > 0
        with suppress(InputError):
            assert not read_edges(path)["source"].has_nulls()
