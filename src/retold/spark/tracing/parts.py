"""Each shard makes its own parts of a study, which wait among its mail until all are done."""

import io
import zlib

import polars as pl

from retold.spark.shards.parcels import File, Inbox, Send
from retold.spark.shards.steps import Sends
from retold.study.folder import Compression, write_part

FILES, WRITTEN = "file ", "written"


def encode(rows: pl.DataFrame, compression: Compression = "lz4") -> bytes:
    write_part(rows, buffer := io.BytesIO(), compression)
    return buffer.getvalue()


def store(inbox: Inbox, table: str, rows: pl.DataFrame, compression: Compression = "lz4") -> Sends:
    """Give this shard's part of a table. The first shard has one even if it has no rows."""
    if rows.height or not inbox.shard:
        yield File(FILES + table.replace("/", "-"), content := encode(rows, compression))
        about = {"table": table, "checksum": zlib.crc32(content), "rows": len(rows)}
        yield Send(WRITTEN, pl.DataFrame([about]))
