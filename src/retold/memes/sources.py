"""Who is first, who repeats, and which sources keep saying the same things."""

import numpy as np
import polars as pl

from retold.graphs.components import components
from retold.memes.corpus import EARLIEST, facts
from retold.memes.influence import rank_edges
from retold.runtime.arrays import Array, offsets_of

ROLES = ("originated", "borrowed", "tied")
_GROUP_MEMES = 3
_GROUP_OVERLAP = 0.25


def first_holdings(mentions: pl.DataFrame, corpus: pl.DataFrame) -> pl.DataFrame:
    """Take each voice's first mention of each meme, in time order. Say if another preceded it."""
    memes = mentions["meme"].to_numpy()
    holdings = mentions.filter(np.bincount(memes)[memes] > 1)
    holdings = holdings.select("meme", *facts(corpus, holdings["row"], "source", "opens", "closes"))
    memes, opens, closes = (holdings[name].to_numpy() for name in ("meme", "opens", "closes"))
    borrowed = closes[offsets_of(np.bincount(memes))[memes]] <= opens
    unpreceded = (opens > EARLIEST) & ~borrowed
    alone = ((np.bincount(memes, unpreceded) == 1) & (np.bincount(memes, borrowed) > 0))[memes]
    return holdings.with_columns(
        borrowed=borrowed, originated=unpreceded & alone, tied=unpreceded & ~alone
    )


def close_pairs(pairs: pl.DataFrame) -> pl.DataFrame:
    return pairs.filter(pl.col("memes") >= _GROUP_MEMES, pl.col("overlap") >= _GROUP_OVERLAP)


def number_groups(pairs: pl.DataFrame, size: int) -> pl.Series:
    """Number the groups that close pairs form, from 1 for the largest."""
    close = close_pairs(pairs)
    labels = components(close["a"].to_numpy(), close["b"].to_numpy(), size)
    members = np.bincount(labels)[labels]
    ranks = pl.Series(labels - members * size).rank("dense").cast(pl.Int64)
    return ranks.set(pl.Series(members == 1), None)


def tabulate_sources(
    documents: Array, roles: pl.DataFrame, influence: Array, pairs: pl.DataFrame
) -> pl.DataFrame:
    """`roles` has a `source` and the ROLES, as marks or as counts."""
    sources, size = roles["source"].to_numpy(), documents.size
    counts = {role: np.bincount(sources, roles[role], size).astype(np.int64) for role in ROLES}
    groups = number_groups(pairs, size)
    return pl.DataFrame({"documents": documents, **counts, "influence": influence, "group": groups})


def describe_sources(
    holdings: pl.DataFrame, pairs: pl.DataFrame, flow: pl.DataFrame, corpus: pl.DataFrame
) -> pl.DataFrame:
    """Give a row for each source, in the order of their numbers."""
    documents = np.bincount(corpus["source"].drop_nulls().to_numpy())
    edges = flow.with_columns(corpus["source"].gather(flow[side]).alias(side) for side in "ab")
    influence = rank_edges(edges.drop_nulls(), documents.size)
    return tabulate_sources(documents, holdings.drop_nulls("source"), influence, pairs)
