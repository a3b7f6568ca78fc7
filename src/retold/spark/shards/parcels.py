"""Tables on their way between shards.

Spark spends far longer on a row than our kernels do on a word. So a shard packs the rows that it
has for another into a few parcels, and each parcel is one row to Spark.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from retold.runtime.arrays import Array, Ids, Ints, offsets_of
from retold.spark.frames import pack, unpack

PARCELS = {
    "name": pl.String,
    "to": pl.Int32,
    "sender": pl.Int32,
    "serial": pl.Int32,
    "rows": pl.Binary,
}
# Java's collector is slow with arrays that fill half of one of its regions.
_PARCEL_BYTES = 1 << 18
_BATCH_BYTES = 1 << 21
# Spark writes bytes as they are only as lines of text. This, which ends Parquet, ends each line.
LINE_END = b"1"


class Send(NamedTuple):
    """A table, and the shard that each row goes to. Without `to`, it stays with its sender."""

    name: str
    table: pl.DataFrame
    to: Array | pl.Series | None = None


class File(NamedTuple):
    """Bytes that end with LINE_END. Their parcels are lines, and no shard receives them."""

    name: str
    content: bytes


class Inbox:
    """The tables that a shard was sent, each with its rows in the order of their senders."""

    def __init__(self, shard: int, parcels: Iterable[pl.DataFrame]) -> None:
        self.shard = shard
        self._tables: dict[str, list[tuple[int, int, pl.DataFrame]]] = {}
        for batch in parcels:
            for name, sender, serial, rows in batch.drop("to").iter_rows():
                self._tables.setdefault(name, []).append((sender, serial, unpack(rows)))

    def __contains__(self, name: str) -> bool:
        return name in self._tables

    def take(self, name: str, *, sender: bool = False) -> pl.DataFrame:
        """Hand a table over, once. With `sender`, a column of that name says who sent each row."""
        parcels = sorted(self._tables.pop(name), key=lambda parcel: parcel[:2])
        senders, _, parts = zip(*parcels, strict=True)
        table: pl.DataFrame = pl.concat(parts, rechunk=True)
        if not sender:
            return table
        return table.with_columns(sender=np.array(senders, np.int32).repeat([*map(len, parts)]))


def shard_of(rows: Array | pl.Series, starts: Ints) -> Ids:
    """The shard that holds each row, where shard s has those from starts[s] on."""
    return (np.searchsorted(starts, np.asarray(rows), "right") - 1).astype(np.int32)


def scatter(keys: pl.Series, shards: int) -> pl.Series:
    """A shard for each row, such that equal keys meet."""
    return keys.hash() % shards


def _cut(send: Send, home: int) -> Iterator[tuple[int, pl.DataFrame]]:
    table = send.table
    to = np.full(len(table), home) if send.to is None else np.asarray(send.to, np.int32)
    if (to[1:] < to[:-1]).any():
        # NumPy sorts short keys by counting.
        table = table[np.argsort(to.astype(np.min_scalar_type(to.max())), stable=True)]
        bounds = offsets_of(np.bincount(to)).tolist()
    else:
        bounds = np.searchsorted(to, np.arange(to.max(initial=0) + 2, dtype=np.int32)).tolist()
    if home not in to:  # So a shard that is sent no rows still knows the columns.
        yield home, table.clear()
    step = 1 + int(len(table) * _PARCEL_BYTES / (table.estimated_size() + 1))
    for shard in np.flatnonzero(np.diff(bounds)).tolist():
        for start in range(bounds[shard], bounds[shard + 1], step):
            yield shard, table.slice(start, min(step, bounds[shard + 1] - start))


def _parcels(send: Send | File, home: int) -> Iterator[tuple[int, bytes]]:
    if isinstance(send, Send):
        yield from ((shard, pack(table)) for shard, table in _cut(send, home))
        return
    start, size = 0, len(send.content)
    while start < size:
        stop = send.content.index(LINE_END, min(start + _PARCEL_BYTES, size - 1))
        yield home, send.content[start:stop]
        start = stop + 1


def pack_parcels(sends: Iterable[Send | File], sender: int, home: int) -> Iterator[pl.DataFrame]:
    """Give batches of parcels. `home` is the shard that keeps what has no address."""
    waiting: list[tuple[str, int, int, int, bytes]] = []
    size = 0
    parcels = ((send.name, *parcel) for send in sends for parcel in _parcels(send, home))
    for serial, (name, shard, rows) in enumerate(parcels):
        waiting.append((name, shard, sender, serial, rows))
        if (size := size + len(rows)) > _BATCH_BYTES:
            yield pl.DataFrame(waiting, PARCELS, orient="row")
            waiting, size = [], 0
    yield pl.DataFrame(waiting, PARCELS, orient="row")
