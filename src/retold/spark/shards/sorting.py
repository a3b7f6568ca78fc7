"""Sort tables across shards, between cuts that a sample shows."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

import numpy as np
import polars as pl

from retold.runtime.arrays import Ids, offsets_of
from retold.spark.shards.dealing import even_cuts
from retold.spark.shards.parcels import Inbox, Send
from retold.spark.shards.steps import Mail, Sends, Shards

_KEYS = pl.selectors.starts_with("_key")
_SAMPLES = 32

type Finish = Callable[[Inbox, str, pl.DataFrame, int], Sends]


def choose_cuts(sample: pl.DataFrame, parts: int) -> pl.DataFrame:
    """From keys and their `weight`, give the keys at which each part but the first starts."""
    sample = sample.sort(pl.exclude("weight"))
    if sample.height:
        sample = sample[even_cuts(sample["weight"], parts)[1:]]
    return sample.drop("weight")


def shard_between(keys: pl.DataFrame, cuts: pl.DataFrame) -> Ids:
    """Count the cuts up to each row of keys."""
    both = pl.concat([cuts, keys], how="vertical_relaxed")
    order = both.select(pl.arg_sort_by(both.columns, maintain_order=True)).to_series().to_numpy()
    shards = np.empty(order.size, np.int32)
    shards[order] = np.cumsum(order < len(cuts))
    return shards[len(cuts) :]


def unsorted(name: str, table: pl.DataFrame, keys: Iterable[pl.Expr | pl.Series]) -> Sends:
    """Keep a shard's rows of a table for `sort_tables`, which puts the lowest keys first."""
    table = table.with_columns(key.alias(f"_key{at}") for at, key in enumerate(keys))
    yield Send(f"unsorted {name}", table)
    sample = table.select(_KEYS).gather_every(len(table) // _SAMPLES + 1)
    weight = int(table.estimated_size()) // max(len(sample), 1) + 1
    yield Send(f"sample of {name}", sample.with_columns(weight=pl.lit(weight, pl.Int64)))


def _route(cuts: Mapping[str, pl.DataFrame], inbox: Inbox) -> Sends:
    for name, bounds in cuts.items():
        table = inbox.take(f"unsorted {name}")
        to = shard_between(table.select(_KEYS), bounds)
        yield Send(name, table, to)
        before = offsets_of(np.bincount(to, minlength=len(bounds) + 1))[:-1]
        yield Send(f"before {name}", pl.DataFrame({"rows": before}), np.arange(before.size))


def _sort(names: list[str], finish: Finish, inbox: Inbox) -> Sends:
    for name in names:
        table, before = inbox.take(name), int(inbox.take(f"before {name}")["rows"].sum())
        yield from finish(inbox, name, table.sort(_KEYS, maintain_order=True).drop(_KEYS), before)


def sort_tables(shards: Shards, tables: Mapping[str, Mail], size: int, finish: Finish) -> Mail:
    """Call finish(inbox, name, a run of about `size` bytes, how many rows come before it)."""
    first, *others = (mail.only(f"sample of {name}") for name, mail in tables.items())
    samples, cuts = sum(others, first).collect(*(f"sample of {name}" for name in tables)), {}
    for name in tables:
        sample = samples.take(f"sample of {name}")
        cuts[name] = choose_cuts(sample, min(int(sample["weight"].sum()) // size + 1, shards.count))
    kept = (mail.kept(f"unsorted {name}") for name, mail in tables.items())
    routed = shards.relay("Sorting tables", partial(_route, cuts), *kept)
    return shards.run("Making tables", partial(_sort, list(tables), finish), routed)
