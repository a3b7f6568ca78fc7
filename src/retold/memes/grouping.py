"""Group links into memes and their mentions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from retold.graphs.components import components
from retold.memes.boilerplate import mark_boilerplate
from retold.memes.clusters import cluster_places, renumber
from retold.memes.corpus import DAY, facts
from retold.memes.places import find_nestings, find_places
from retold.runtime.arrays import Ids

_FRAGMENT, _MOST = 0.35, 0.6
_CURRENT = 30 * DAY
_EXCERPT_WORDS = 20


class Grouping(NamedTuple):
    """Memes are numbered from zero.

    memes: `reason` to be boilerplate, or null; `anchor`, a span of the first document that later
        documents do not change.
    mentions: meme, row, start, end, words; sorted by meme, then time.
    links: those that are not boilerplate, with the mention at each end, and `own`: the share of
        the link that is not boilerplate.
    """

    memes: pl.DataFrame
    mentions: pl.DataFrame
    links: pl.DataFrame


def _absorb(places: pl.DataFrame, corpus: pl.DataFrame) -> Ids:
    """Label each cluster with its meme, folding pieces into the longer passages around them.

    A piece that has spread further than the passage stays a meme of its own, and so cannot melt
    together all that contain it. A large piece joins every passage around it; a small one joins
    only one, and only if it is no older. A few words join only what was current at the time.
    """
    clusters = (
        places.with_columns(facts(corpus, places["row"], "opens", "closes"))
        .group_by("cluster")
        .agg(
            pl.min("opens", "closes"),
            pl.mean("words"),
            until=pl.max("opens"),
            length=(pl.col("end") - pl.col("start")).mean(),
            size=pl.len(),
        )
        .sort("cluster")
    )
    nested = find_nestings(places)
    pairs = nested.select(places["cluster"].gather(side).alias(side.name) for side in nested)
    pairs = (
        pairs.filter(pl.col("inner") != pl.col("outer")).group_by("inner", "outer").len("inside")
    )
    pairs = pairs.with_columns(
        *facts(clusters, pairs["inner"], "size", "length", "words", "opens", "closes", "until"),
        *facts(clusters, pairs["outer"], "size", "length", "opens", prefix="outer_"),
    )
    share = pl.col("length") / pl.col("outer_length")
    minor = pl.col("size") <= pl.col("outer_size")
    long = pl.col("words") >= _EXCERPT_WORDS
    current = pl.col("until") - pl.col("opens") <= _CURRENT
    large = pairs.filter(long | current, (minor & (share >= _FRAGMENT)) | (share >= _MOST))
    small = (
        pairs.filter(
            minor,
            pl.col("closes") > pl.col("outer_opens"),
            long | (pl.col("inside") >= pl.col("size")),
        )
        .join(large, on="inner", how="anti")
        .sort("inside", "outer_size", "outer", descending=[True, True, False])
        .unique("inner", keep="first")
    )
    inner, outer = (pl.concat([large[side], small[side]]).to_numpy() for side in ("inner", "outer"))
    return renumber(components(inner, outer, len(clusters)))


def _merge_places(places: pl.DataFrame, corpus: pl.DataFrame) -> tuple[pl.DataFrame, Ids]:
    """Make one mention of a meme's overlapping places, and give each place's mention."""
    table = places.with_columns(facts(corpus, places["row"], "order")).with_row_index("place")
    table = table.sort("meme", "order", "start", "end", "place")
    starts = (pl.col("meme").diff() != 0) | (pl.col("row").diff() != 0)
    base = starts.fill_null(True).cum_sum().cast(pl.Int64) * 2**32
    apart = base + pl.col("start") >= (base + pl.col("end")).cum_max().shift(1)
    firsts = np.flatnonzero(table.select(apart.fill_null(True)).to_series().to_numpy())

    def largest(column: str) -> np.ndarray:
        return np.maximum.reduceat(table[column].to_numpy(), firsts)

    mentions = table[firsts].select(
        "meme", "row", "start", end=largest("end"), words=largest("words")
    )
    of_place = np.empty(len(table), np.int32)
    of_place[table["place"].to_numpy()] = np.arange(firsts.size).repeat(
        np.diff(firsts, append=len(table))
    )
    return mentions, of_place


def _anchors(places: pl.DataFrame, links: pl.DataFrame, corpus: pl.DataFrame) -> pl.Series:
    """The first span that was linked in each meme's first document."""
    age = (
        corpus["order"].to_numpy()[places["row"]].astype(np.int64) << 32
        | places["founder"].to_numpy()
    )
    oldest = np.full(places["meme"].to_numpy().max(initial=-1) + 1, 2**62)
    np.minimum.at(oldest, places["meme"].to_numpy(), age)
    link, on_b = np.divmod(oldest & 0xFFFFFFFF, 2)
    a, b = (pl.format("{}-{}", f"{side}_start", f"{side}_end") for side in "ab")
    return links[link].select(anchor=pl.when(on_b == 1).then(b).otherwise(a)).to_series()


def group_links(
    links: pl.DataFrame, corpus: pl.DataFrame, texts: pl.Series, ignore: Sequence[str] = ()
) -> Grouping:
    """Links come in the order of a, which is never before b."""
    found = find_places(links)
    places = found.table.with_columns(cluster=cluster_places(found, links))
    places = places.with_columns(meme=_absorb(places, corpus)[places["cluster"].to_numpy()])
    mentions, of_place = _merge_places(places, corpus)
    links = links.with_columns(a_mention=of_place[found.a], b_mention=of_place[found.b])
    reasons, plain_links = mark_boilerplate(mentions, links, corpus, texts, ignore)
    memes = pl.DataFrame([reasons, _anchors(places, links, corpus)])
    return Grouping(memes, mentions, plain_links)
