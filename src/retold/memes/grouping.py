"""Group links into memes and their mentions."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from retold.graphs.components import components
from retold.memes.boilerplate import REASONS, mark_boilerplate
from retold.memes.census import Census, take_census
from retold.memes.clusters import cluster_places
from retold.memes.corpus import facts
from retold.memes.forerunners import EXCERPT_WORDS, part_from_forerunners
from retold.memes.passengers import find_passengers
from retold.memes.places import find_nestings, find_places
from retold.memes.rewording.rarity import Statistics
from retold.memes.trimming import without_boilerplate
from retold.runtime.arrays import Bools, Ids
from retold.runtime.ordering import stable_order
from retold.runtime.together import together

_FRAGMENT, _MOST = 0.35, 0.6


class Grouping(NamedTuple):
    """Memes are numbered from zero.

    memes: `reason` to be boilerplate, or null; `anchor`, a span of the first document that later
        documents do not change.
    mentions: meme, row, start, end, words; sorted by meme, then time.
    links: those that are not boilerplate, with the mention at each end.
    """

    memes: pl.DataFrame
    mentions: pl.DataFrame
    links: pl.DataFrame


def _absorb(places: pl.DataFrame, corpus: pl.DataFrame) -> Ids:
    """Label each cluster with its meme, folding it into a more widespread one that it overlaps.

    Each cluster joins at most one other, so a sentence that stands in many passages cannot melt
    them together. It joins as an excerpt of its host, or as the host and a little more.
    """
    clusters = (
        places.with_columns(facts(corpus, places["row"], "opens", "closes"))
        .group_by("cluster")
        .agg(
            pl.min("opens", "closes"),
            pl.mean("words"),
            length=(pl.col("end") - pl.col("start")).mean(),
            size=pl.len(),
        )
        .sort("cluster")
    )
    clusters = clusters.with_columns(
        standing=(pl.col("size") - 1 / pl.col("length")).rank("ordinal")
    )
    nested = find_nestings(places)
    inner, outer = (places["cluster"].gather(side) for side in nested)
    excerpt = clusters["standing"].gather(inner) < clusters["standing"].gather(outer)
    pairs = (
        pl.DataFrame(
            {"guest": inner.zip_with(excerpt, outer), "host": outer.zip_with(excerpt, inner)}
        )
        .filter(inner != outer)
        .group_by("guest", "host")
        .len("meetings")
    )
    pairs = pairs.with_columns(
        *facts(clusters, pairs["guest"], "size", "length", "words", "closes"),
        *facts(clusters, pairs["host"], "standing", "length", "opens", prefix="host_"),
    )
    share = pl.col("length") / pl.col("host_length")
    usually = 2 * pl.col("meetings") >= pl.col("size")
    # An older excerpt is no excerpt: the host has taken it up, and must not take over its origin.
    younger = pl.col("closes") > pl.col("host_opens")
    long = (pl.col("words") >= EXCERPT_WORDS) & (share <= 1)
    within = (share <= 1) & (pl.col("meetings") >= pl.col("size"))
    near = usually & share.is_between(_FRAGMENT, 1 / _MOST)
    fitting = pairs.filter(within | near | (long & younger))
    # Guests of guests drift away from the host, unless they lie wholly within one another.
    loose = fitting.filter(~within)["guest"]
    joined = (
        fitting.filter(~pl.col("host").is_in(loose.implode()) | (within & (pl.col("size") <= 3)))
        .sort("meetings", "host_standing", descending=True)
        .unique("guest", keep="first")
    )
    return components(joined["guest"].to_numpy(), joined["host"].to_numpy(), len(clusters))


def _merge_places(places: pl.DataFrame, corpus: pl.DataFrame) -> tuple[pl.DataFrame, Ids]:
    """Make one mention of a meme's overlapping places, and give each place's mention."""
    table = places.with_columns(facts(corpus, places["row"], "order"))
    order = stable_order(*(table[name].to_numpy() for name in ("meme", "order", "start")))
    table = table.select("meme", "row", "start", "end", "words")[order]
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
    of_place[order] = np.arange(firsts.size).repeat(np.diff(firsts, append=len(table)))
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
    return links[link].select(anchor=pl.when(pl.Series(on_b == 1)).then(b).otherwise(a)).to_series()


def split_boilerplate(
    links: pl.DataFrame,
    corpus: pl.DataFrame,
    texts: pl.Series,
    ignore: Sequence[str],
    statistics: Statistics,
    census: Census | None = None,
) -> tuple[pl.DataFrame, Grouping]:
    """Give what is left of the links without boilerplate, and the memes that are boilerplate.

    Links come in the time order of a. They gain `own`, the share that is not boilerplate. With
    the `census` of the whole corpus, they may be only some whole families.
    """
    found = find_places(links)
    places = found.table.with_columns(meme=cluster_places(found, links))
    census = census or take_census(links, corpus)
    reasons = mark_boilerplate(places, census, corpus, texts, ignore, statistics)
    marked = places.join(reasons.with_row_index("number"), on="meme", maintain_order="left")
    marked = marked.with_columns(meme=pl.col("number").cast(pl.Int32))
    plain, anchors, (mentions, _) = together(
        partial(without_boilerplate, links, marked, corpus, texts),
        partial(_anchors, marked, links, corpus),
        partial(_merge_places, marked, corpus),
    )
    unlinked = plain.clear().with_columns(a_mention="a", b_mention="b")
    return plain, Grouping(reasons.select("reason", anchors), mentions, unlinked)


def group_plain(links: pl.DataFrame, corpus: pl.DataFrame, texts: pl.Series) -> Grouping:
    """Group links that are free of boilerplate: all of them, or some whole families."""
    found = find_places(links)
    places = found.table.with_columns(cluster=cluster_places(found, links))
    places = places.with_columns(meme=_absorb(places, corpus)[places["cluster"].to_numpy()])
    places = places.with_columns(
        meme=part_from_forerunners(found._replace(table=places), links, corpus)
    )
    anchors = _anchors(places, links, corpus)
    memes = pl.DataFrame([pl.Series("reason", dtype=REASONS).clear(len(anchors)), anchors])
    places = pl.concat([places, find_passengers(places, links, texts)])
    mentions, of_place = _merge_places(places, corpus)
    links = links.with_columns(a_mention=of_place[found.a], b_mention=of_place[found.b])
    return Grouping(memes, mentions, links)


def join_groupings(one: Grouping, other: Grouping) -> Grouping:
    mentions = other.mentions.with_columns(pl.col("meme") + len(one.memes))
    links = other.links.with_columns(pl.col("a_mention", "b_mention") + len(one.mentions))
    return Grouping(
        *(
            pl.concat(pair, rechunk=True)
            for pair in zip(one, (other.memes, mentions, links), strict=True)
        )
    )


def choose_memes(grouping: Grouping, chosen: Bools) -> Grouping:
    """Keep the marked memes, their mentions, and the links between those."""
    memes, mentions, links = grouping
    owners = mentions["meme"].to_numpy()
    held = chosen[owners]
    a, b = links["a_mention"].to_numpy(), links["b_mention"].to_numpy()
    numbers, positions = (np.cumsum(marks, dtype=np.int32) - 1 for marks in (chosen, held))
    return Grouping(
        memes.filter(chosen),
        mentions.with_columns(meme=numbers[owners]).filter(held),
        links.with_columns(a_mention=positions[a], b_mention=positions[b]).filter(
            held[a] & held[b]
        ),
    )
