"""For each key of a shard, find the few earlier holders that its rows will be paired with.

Shards hold consecutive rows. Each offers only its first and latest holders of a key, and the key's
shard passes those on to the later shards that have it. So a key that stands a million times sends
a few entries for each shard.

An entry is a 32-bit key above a place in its shard, as in `memes.postings`.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from retold.memes.postings import PLACE_BITS, PLACE_MASK
from retold.runtime.arrays import Array, Hashes, Ids
from retold.runtime.jit import bare_kernel, inline
from retold.spark.shards.parcels import Send

NO_SERIES = np.empty(0, np.int32)
_DROPPED = -1


class Rule(NamedTuple):
    """A row meets the `latest` holders outside its own series, and with `first` the first such."""

    latest: int
    first: bool


class _Held(NamedTuple):
    """The entries of one key so far, and room to count them by series."""

    entries: Ids
    tally: Ids


@inline
def _thin(held: _Held, size: int, series: Ids, rule: Rule) -> int:
    """Drop the holders that no later row can meet, whatever its series. Give how many are left."""
    entries, tally = held
    latest, kept = rule.latest, np.int64(rule.first)
    if size <= latest + kept:
        return size
    if not series.size:
        for at in range(latest):
            entries[kept + at] = entries[size - latest + at]
        return int(latest + kept)
    other = 1
    while other < size and series[entries[other]] == series[entries[0]]:
        other += 1
    taken = 0
    for at in range(size - 1, -1, -1):  # Twice as many are enough, if no series has over half.
        own = series[entries[at]]
        if taken < 2 * latest and tally[own] < latest:
            tally[own] += 1
            taken += 1
        elif not (rule.first and at in (0, other)):
            entries[at] = _DROPPED
    kept = np.int64(0)
    for at in range(size):
        if entries[at] != _DROPPED:
            tally[series[entries[at]]] = 0
            entries[kept] = entries[at]
            kept += 1
    return int(kept)


@bare_kernel
def _offer(entries: Hashes, rows: Ids, series: Ids, rule: Rule, held: _Held, out: Ids) -> int:
    count = size = 0
    for at in range(entries.size):
        if size == 0 or rows[held.entries[size - 1]] != rows[at]:
            held.entries[size] = at
            size += 1
        if at + 1 == entries.size or entries[at] ^ entries[at + 1] > PLACE_MASK:
            for kept in range(_thin(held, size, series, rule)):
                out[count] = held.entries[kept]
                count += 1
            size = 0
    return count


@bare_kernel
def _relay(
    order: Hashes, senders: Ids, series: Ids, rule: Rule, lenders: int, held: _Held, out: Ids
) -> int:
    """Write each offer that a shard needs and that shard, as far as they fit. Give their number."""
    count = size = sender = 0
    for at in range(order.size):
        offer = np.int32(order[at] & PLACE_MASK)
        if at and order[at] ^ order[at - 1] > PLACE_MASK:
            size = 0
        if size and senders[offer] != sender:
            size = _thin(held, size, series, rule)
            for kept in range(size * (lenders < 0 or senders[offer] >= lenders)):
                if count < len(out):
                    out[count, 0], out[count, 1] = held.entries[kept], senders[offer]
                count += 1
        sender = senders[offer]
        if lenders < 0 or sender < lenders:
            held.entries[size] = offer
            size += 1
    return count


def number_series(table: pl.DataFrame) -> Ids:
    """Number the values of the column `series`, if there is one."""
    if "series" not in table:
        return NO_SERIES
    return (table["series"].rank("dense") - 1).cast(pl.Int32).to_numpy(writable=True)


def _room(size: int) -> _Held:
    return _Held(np.empty(size, np.int32), np.zeros(size, np.int32))


def offer_holders(entries: Hashes, rows: Ids, rule: Rule, series: Ids = NO_SERIES) -> Ids:
    """Choose among sorted entries, which stand in `rows`. `series` has a number for each row."""
    out = np.empty(entries.size, np.int32)
    held = _room(max(entries.size, series.size))
    return out[: _offer(entries, rows, series[rows] if series.size else series, rule, held, out)]


def key_shards(entries: Hashes, shards: int, salts: Array | None = None) -> Hashes:
    """Where keys meet. `salts` part the keys that 32 bits cannot, in a very large corpus."""
    keys = entries >> PLACE_BITS
    if salts is not None:
        keys = (keys + salts) & PLACE_MASK
    return keys * np.uint64(shards) >> PLACE_BITS


def relay_holders(name: str, offers: pl.DataFrame, rule: Rule, lenders: int | None = None) -> Send:
    """Tell the `sender` of each offered `entry` which `borrower` needs it.

    With `lenders`, only so many of the first shards lend, and only the others borrow.
    """
    entries, senders = offers["entry"].to_numpy(), offers["sender"].to_numpy(writable=True)
    order = entries & ~PLACE_MASK | np.arange(entries.size, dtype=np.uint64)
    order.sort()
    series, held = number_series(offers), _room(entries.size)
    count, out = entries.size + 1, np.empty((0, 2), np.int32)
    while count > len(out):
        out = np.empty((count, 2), np.int32)
        count = _relay(order, senders, series, rule, -1 if lenders is None else lenders, held, out)
    chosen, borrowers = out[:count].T
    return Send(
        name, pl.DataFrame({"entry": entries[chosen], "borrower": borrowers}), senders[chosen]
    )


def later_holders(offers: pl.DataFrame) -> pl.DataFrame:
    """Make each `sender` of a `key` a `borrower` from the first, its `lender`."""
    pairs = offers.select("key", borrower="sender", lender=pl.min("sender").over("key"))
    return pairs.filter(pl.col("borrower") != pl.col("lender"))
