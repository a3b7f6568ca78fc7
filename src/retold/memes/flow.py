"""The flow graph: edges from each later document, a, to an earlier one, b."""

import numpy as np
import polars as pl

from retold.memes.corpus import EARLIEST, facts, independent, precedes
from retold.memes.explanation import explain
from retold.memes.families import sum_digests
from retold.memes.spans import expand_ranges
from retold.runtime.arrays import Bools, Hashes, Ints

FLOWS = ("best", "chain", "all", "pairs")
MOST_TIES = 32
MOST_EARLIER = 100


def add_edges(edges: pl.DataFrame, units: pl.Expr) -> pl.DataFrame:
    """Weights are whole thousandths while they are added, so that no order changes the sum."""
    edges = edges.select("a", "b", weight=units.cast(pl.Int64))
    summed = edges.group_by("a", "b").agg(pl.sum("weight") * 0.001)
    return summed.sort("a", "weight", "b", descending=[False, True, False])


def _summed(edges: pl.DataFrame, corpus: pl.DataFrame) -> pl.DataFrame:
    edges = edges.filter(independent(corpus, edges["a"], edges["b"]))
    return add_edges(edges, (1000 * pl.col("weight")).ceil())


def _share_with_ties(
    chosen: pl.DataFrame, ties: pl.DataFrame, corpus: pl.DataFrame
) -> pl.DataFrame:
    """Split credit among documents that hold the text equally well and equally early."""
    chosen = chosen.select("a", "b", "b_start", "b_end", "score", "weight").with_row_index("link")
    twins = (
        ties.select("b", twin="a", start="b_start", end="b_end", likeness="score")
        .filter(pl.int_range(pl.len()).over("b") < MOST_TIES)
        .join(chosen, on="b")
        .filter(
            pl.col("likeness") >= pl.col("score") - 0.02,
            pl.min_horizontal("end", "b_end") - pl.max_horizontal("start", "b_start")
            >= 0.9 * (pl.col("b_end") - pl.col("b_start")),
        )
        .select("link", "a", b="twin", weight="weight")
        .unique(["link", "b"])
    )
    twins = twins.filter(precedes(corpus, twins["b"], twins["a"]))
    edges = pl.concat([chosen.select(twins.columns), twins])
    # If its own source had the text as early as anyone, a document borrowed nothing.
    own = edges["link"].filter(~independent(corpus, edges["a"], edges["b"]))
    edges = edges.filter(~pl.col("link").is_in(own.implode()))
    return edges.with_columns(pl.col("weight") / pl.len().over("link"))


def _weighted(links: pl.DataFrame) -> pl.DataFrame:
    matched = pl.col("words") * pl.when("reworded").then("score").otherwise(1)
    return links.with_columns(weight=matched * pl.col("own")).drop("words", "reworded", "own")


def pair_flow(links: pl.DataFrame, corpus: pl.DataFrame) -> pl.DataFrame:
    """An edge for each link that has a direction."""
    a, b = links["a"], links["b"]
    edges = _weighted(links).filter(precedes(corpus, b, a) & independent(corpus, a, b))
    return edges.select("a", "b", "weight").sort("a", maintain_order=True)


def links_behind(links: pl.DataFrame, corpus: pl.DataFrame, rows: Bools) -> pl.DataFrame:
    """Keep what the best flow of some rows rests on: their links, their partners', and ties."""
    a, b = links["a"].to_numpy(), links["b"].to_numpy()
    near = rows.copy()
    near[b[rows[a]]] = True
    return links.filter(np.where(precedes(corpus, links["b"], links["a"]), near[a], near[b]))


def best_flow_of(links: pl.DataFrame, corpus: pl.DataFrame, rows: Bools) -> pl.DataFrame:
    """The edges from the marked rows to the documents that explain them best."""
    links = _weighted(links_behind(links, corpus, rows))
    directed = precedes(corpus, links["b"], links["a"])
    chosen = explain(links.filter(directed), corpus)
    chosen = chosen.filter(rows[chosen["a"].to_numpy()])
    return _summed(_share_with_ties(chosen, links.filter(~directed), corpus), corpus)


def flow_keys(links: pl.DataFrame, digests: Hashes, corpus: pl.DataFrame) -> Hashes:
    """Give each row a digest of the links behind it, so of all that could change its best flow."""
    a, b = links["a"].to_numpy(), links["b"].to_numpy()
    directed = precedes(corpus, links["b"], links["a"]).to_numpy()
    own = sum_digests(digests, np.where(directed, a, b), len(corpus))
    # Multiplying ties each partner's digest to the link that leads there.
    return sum_digests(((digests | 1) * own[b] + digests)[directed], a[directed], len(corpus))


def timed_holders(mentions: pl.DataFrame, corpus: pl.DataFrame) -> pl.DataFrame:
    """List each meme's timed documents in order; rows `first` to `stop` precede each."""
    holders = mentions.filter(
        (pl.col("meme").diff() != 0).or_(pl.col("row").diff() != 0).fill_null(True)
    )
    holders = holders.select(
        "meme", "row", "words", *facts(corpus, holders["row"], "opens", "closes")
    )
    holders = holders.filter(pl.col("opens") > EARLIEST)
    times = np.unique(holders["closes"].to_numpy())
    base = holders["meme"].to_numpy().astype(np.int64) << 32

    def key(column: str) -> Ints:
        return base + np.searchsorted(times, holders[column].to_numpy(), "right")

    closes = key("closes")
    return holders.with_columns(
        first=np.searchsorted(closes, base),
        peer=np.searchsorted(closes, closes),
        stop=np.searchsorted(closes, key("opens"), "right"),
    )


def mention_flow(holders: pl.DataFrame, corpus: pl.DataFrame, kind: str) -> pl.DataFrame:
    """The `chain` flow, or the `all` flow as far as each meme's earliest holders."""
    first, stop = holders["first"].to_numpy(), holders["stop"].to_numpy()
    if kind == "chain":
        first = np.where(stop > first, holders["peer"].to_numpy()[stop - 1], stop)
    stop = np.minimum(stop, first + (MOST_TIES if kind == "chain" else MOST_EARLIER))
    later, earlier = expand_ranges(first, stop)
    weights = holders["words"].to_numpy()[later] / ((stop - first)[later] if kind == "chain" else 1)
    rows = holders["row"]
    return _summed(pl.DataFrame({"a": rows[later], "b": rows[earlier], "weight": weights}), corpus)
