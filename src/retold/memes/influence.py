"""PageRank over flow."""

from typing import NamedTuple

import numpy as np
import polars as pl

from retold.graphs.pagerank import pagerank
from retold.memes.corpus import facts
from retold.runtime.arrays import Floats, Ints
from retold.runtime.jit import bare_kernel

_DAMPING = 0.85


class _Pools(NamedTuple):
    """A row for each kind of pool, with each holder's pool; the kinds' signs; each pool's sum."""

    of_holder: Ints
    signs: Floats
    held: Floats


def rank_edges(edges: pl.DataFrame, size: int) -> Floats:
    a, b, weights = (edges[name].to_numpy() for name in ("a", "b", "weight"))
    return pagerank(a, b, size, weights=weights, damping=_DAMPING).scores


@bare_kernel
def _sweep(events: Ints, rows: Ints, shares: Floats, pools: _Pools, scores: Floats) -> None:
    """Event h pays holder h's share into its pools, and event ~h draws what they hold."""
    of_holder, signs, held = pools
    for event in events:
        holder = event if event >= 0 else ~event
        for column in range(signs.size):
            if event >= 0:
                held[of_holder[column, holder]] += scores[rows[holder]] * shares[holder]
            else:
                scores[rows[holder]] += signs[column] * held[of_holder[column, holder]]


def rank_all_earlier(holders: pl.DataFrame, corpus: pl.DataFrame) -> Floats:
    """Exact PageRank over edges from each holder of a meme to all earlier ones, listing none.

    Edges only go back in time, so one pass backwards settles every score. Each meme has a pool,
    into which later holders pay and from which every earlier one draws. Further pools take away
    what came from a holder's own source or series, by inclusion and exclusion.
    """
    holders = holders.with_columns(facts(corpus, holders["row"], "voice", "series"))
    keys = (["meme"], ["meme", "voice"], ["meme", "series"], ["meme", "voice", "series"])
    signs, count = np.array([1.0, -1, -1, 1]), len(holders)
    pools = np.empty((len(keys), count), np.int64)
    first, stop, rows = (
        holders[name].to_numpy().astype(np.int64) for name in ("first", "stop", "row")
    )
    earlier = np.zeros(count)
    for column, key in enumerate(keys):
        pool = holders.select(pl.struct(key).rank("dense")).to_series().to_numpy().astype(np.int64)
        pools[column] = column * count + pool - 1
        members = np.sort(pool * count + np.arange(count))
        before = [np.searchsorted(members, pool * count + bound) for bound in (first, stop)]
        earlier += signs[column] * (before[1] - before[0])
    words = holders["words"].to_numpy() * (earlier > 0)
    shares = _DAMPING * words / np.maximum(np.bincount(rows, words * earlier)[rows], 1)

    # At one instant, paying comes first: an interval that ends then precedes one that starts then.
    times = np.concatenate([holders["opens"].to_numpy(), holders["closes"].to_numpy()])
    events = np.concatenate([np.arange(count), ~np.arange(count)])[np.argsort(-times, stable=True)]
    scores = np.ones(len(corpus))
    _sweep(events, rows, shares, _Pools(pools, signs, np.zeros(pools.size)), scores)
    return scores / scores.sum()
