"""Each shard makes its own parts of a study, which wait among its mail until all are done."""

import io
import zlib
from typing import NamedTuple, Self

import polars as pl

from retold.spark.shards.parcels import File, Inbox
from retold.spark.shards.steps import Sends
from retold.study.folder import Compression, write_part

FILES = "file "


class Part(NamedTuple):
    """What the manifest needs to know. A part carries it as its name, so no pass has to find it."""

    shard: int
    table: str
    checksum: int
    rows: int

    @property
    def name(self) -> str:
        return "-".join(map(str, self)).replace("/", ".")

    @classmethod
    def named(cls, name: str) -> Self:
        shard, table, checksum, rows = name.replace(".", "/").split("-")
        return cls(int(shard), table, int(checksum), int(rows))


def encode(rows: pl.DataFrame, compression: Compression = "lz4") -> bytes:
    write_part(rows, buffer := io.BytesIO(), compression)
    return buffer.getvalue()


def store(inbox: Inbox, table: str, rows: pl.DataFrame, compression: Compression = "lz4") -> Sends:
    """Give this shard's part of a table. The first shard has one even if it has no rows."""
    if rows.height or not inbox.shard:
        content = encode(rows, compression)
        yield File(FILES + Part(inbox.shard, table, zlib.crc32(content), len(rows)).name, content)
