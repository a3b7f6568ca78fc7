"""Tables in transit between shards.

Spark spends far longer on a row than our kernels do on a word. So a shard packs all the rows that
it has for another into a few parcels, and each parcel is one row to Spark.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from retold.runtime.arrays import Array, offsets_of

PARCEL = pa.schema(
    {
        "name": pa.string(),
        "to": pa.int32(),
        "serial": pa.int64(),
        "schema": pa.binary(),
        "rows": pa.binary(),
    }
)
_PARCEL_BYTES = 1 << 20


class Send(NamedTuple):
    """A table, and the shard that each row goes to. Without `to`, it stays with its sender."""

    name: str
    table: pl.DataFrame
    to: Array | pl.Series | None = None


class Inbox:
    """What a shard was sent. Each table's rows come in the order of their senders."""

    def __init__(self, shard: int, batches: Iterable[pa.RecordBatch]) -> None:
        self.shard = shard
        self._parcels: dict[str, list[tuple[int, pa.Buffer, pa.Buffer]]] = {}
        for batch in batches:
            names, serials = batch["name"].to_pylist(), batch["serial"].to_pylist()
            for name, serial, *body in zip(
                names, serials, batch["schema"], batch["rows"], strict=True
            ):
                schema, rows = (part.as_buffer() for part in body)
                self._parcels.setdefault(name, []).append((serial, schema, rows))

    def __contains__(self, name: str) -> bool:
        return name in self._parcels

    def take(self, name: str) -> pl.DataFrame:
        """Unpack a table, once: the inbox lets go of it."""
        parcels = sorted(self._parcels.pop(name), key=lambda parcel: parcel[0])
        schema = pa.ipc.read_schema(parcels[0][1])
        batches = [pa.ipc.read_record_batch(rows, schema) for *_, rows in parcels]
        return pl.DataFrame(pa.concat_batches(batches))


type Step = Callable[[Inbox], Iterable[Send]]


def _cut(send: Send, sender: int) -> Iterator[tuple[int, pa.RecordBatch]]:
    table, to = send.table, np.full(len(send.table), sender) if send.to is None else send.to
    to = np.asarray(to, np.int64)
    if (to[1:] < to[:-1]).any():
        # NumPy sorts 16-bit keys by counting.
        table = table[np.argsort(to.astype(np.min_scalar_type(to.max())), stable=True)]
    whole = table.rechunk().to_arrow(compat_level=pl.CompatLevel.oldest()).combine_chunks()
    [rows] = whole.to_batches() or [pa.RecordBatch.from_pylist([], whole.schema)]
    step = max(1, len(rows) * _PARCEL_BYTES // max(rows.nbytes, 1))
    bounds = offsets_of(np.bincount(to)).tolist()
    if sender not in to:  # So a shard that is sent no rows still knows the columns.
        yield sender, rows[:0]
    for shard in np.flatnonzero(np.diff(bounds)).tolist():
        for start in range(bounds[shard], bounds[shard + 1], step):
            yield shard, rows[start : min(start + step, bounds[shard + 1])]


def pack(sends: Iterable[Send], sender: int) -> Iterator[pa.RecordBatch]:
    serial = sender << 32
    for send in sends:
        waiting: list[tuple[str, int, int, pa.Buffer, pa.Buffer]] = []
        size, schema = 0, None
        for shard, rows in _cut(send, sender):
            schema = schema or rows.schema.serialize()
            serial += 1
            waiting.append((send.name, shard, serial, schema, packed := rows.serialize()))
            if (size := size + packed.size) > _PARCEL_BYTES:
                yield _as_batch(waiting)
                waiting, size = [], 0
        if waiting:
            yield _as_batch(waiting)


def _as_batch(parcels: list[tuple[str, int, int, pa.Buffer, pa.Buffer]]) -> pa.RecordBatch:
    names, shards, serials, *bodies = zip(*parcels, strict=True)
    columns = [names, shards, serials, *([*map(memoryview, body)] for body in bodies)]
    return pa.record_batch(columns, schema=PARCEL)
