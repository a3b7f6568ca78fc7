"""Credit each document's borrowed words to the earlier documents that explain them best."""

import numpy as np
import polars as pl

from retold.memes.quoting import ONE_MARK
from retold.runtime.arrays import Bytes, Floats, Ids
from retold.runtime.jit import bare_kernel

_FEWEST_WORDS = 4
_WRONG_DEPTH, _FELLOW_QUOTER = 0.15, 0.5


@bare_kernel
def _claim(rows: Ids, starts: Ids, ends: Ids, taken: Bytes, shares: Floats) -> None:
    first = 0
    while first < rows.size:
        stop = first
        while stop < rows.size and rows[stop] == rows[first]:
            span = taken[starts[stop] : ends[stop]]
            free = span.size
            for at in range(span.size):
                free -= span[at]
                span[at] = 1
            shares[stop] = free / span.size
            stop += 1
        for link in range(first, stop):
            taken[starts[link] : ends[link]].fill(0)
        first = stop


def unclaimed_shares(links: pl.DataFrame) -> Floats:
    """Give each link the share of its span in a that no link before it covers. Sorted by a."""
    shares = np.empty(len(links))
    rows, starts, ends = (links[name].to_numpy(writable=True) for name in ("a", "a_start", "a_end"))
    _claim(rows, starts, ends, np.zeros(ends.max(initial=0), np.uint8), shares)
    return shares


def _rank_candidates(links: pl.DataFrame, corpus: pl.DataFrame) -> pl.DataFrame:
    """Sort each document's links, the likeliest parent's first, and on a tie the earliest.

    The parent holds the most of the borrowed text. Replies to one post hold as much, but a reply
    puts exactly one more mark before each line than its parent has.
    """
    pair = links["a"].to_numpy().astype(np.int64) << 32 | corpus["order"].to_numpy()[links["b"]]
    order = np.argsort(pair, stable=True)
    links, pair = links[order], np.cumsum(np.diff(pair[order], prepend=-1) != 0)
    own, other = (links[name].to_numpy() / ONE_MARK for name in ("a_depth", "b_depth"))
    fit = np.maximum(1 - abs(own - other - 1), _WRONG_DEPTH)
    fit *= np.where((other > 0.5) & (own < other + 0.5), _FELLOW_QUOTER, 1)
    merit = np.bincount(pair, links["weight"].to_numpy() * fit)
    links = links.with_columns(merit=merit.round(6)[pair])
    return links.sort("a", "merit", descending=[False, True], maintain_order=True)


def explain(links: pl.DataFrame, corpus: pl.DataFrame) -> pl.DataFrame:
    """Cut each link's weight to the words that no better link explains. Each b precedes its a."""
    links = _rank_candidates(links, corpus)
    shares = unclaimed_shares(links)
    links = links.with_columns(weight=pl.col("weight") * shares)
    return links.filter((pl.col("weight") >= _FEWEST_WORDS) | pl.Series(shares == 1))
