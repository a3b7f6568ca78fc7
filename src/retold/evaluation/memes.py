"""Score found memes against the true ones."""

from typing import NamedTuple

import polars as pl

from retold.evaluation.shares import share


class MemeScores(NamedTuple):
    precision: float | None
    recall: float | None
    origin: float | None
    found_memes: int
    gold_memes: int


def study_mentions(memes: pl.DataFrame, mentions: pl.DataFrame) -> pl.DataFrame:
    """A study's mentions in the form of a gold table, less boilerplate."""
    kept = memes.filter(~pl.col("boilerplate")).select("meme", "origin")
    is_origin = pl.col("origin").eq_missing(pl.col("document"))
    spans = mentions.select("meme", "document", "start", "end")
    return spans.join(kept, on="meme", maintain_order="left").with_columns(origin=is_origin)


def score_memes(memes: pl.DataFrame, mentions: pl.DataFrame, gold: pl.DataFrame) -> MemeScores:
    """Compare a study's memes, less boilerplate, with gold mentions."""
    return score_mentions(study_mentions(memes, mentions), gold)


def score_mentions(found: pl.DataFrame, gold: pl.DataFrame) -> MemeScores:
    """Compare two tables with meme and document, which may have start, end and a boolean origin.

    A meme is scored against the one meme on the other side that it meets most, so melting two
    memes costs precision, and splitting one costs recall.
    """
    in_both = set(found.columns) & set(gold.columns)
    found = found.with_row_index("mention")
    gold = gold.with_row_index("mention")
    met = found.join(gold, on="document", suffix="_gold")
    if "start" in in_both:
        shared = pl.min_horizontal("end", "end_gold") - pl.max_horizontal("start", "start_gold")
        shorter = pl.min_horizontal(
            pl.col("end") - pl.col("start"), pl.col("end_gold") - pl.col("start_gold")
        )
        met = met.filter(2 * shared >= shorter)

    right = _best_matches(met, "meme", "meme_gold", "mention")
    recovered = _best_matches(met, "meme_gold", "meme", "mention_gold")
    return MemeScores(
        precision=share(right["mentions"].sum(), len(found)),
        recall=share(recovered["mentions"].sum(), len(gold)),
        origin=_origins_right(found, recovered, gold) if "origin" in in_both else None,
        found_memes=found["meme"].n_unique(),
        gold_memes=gold["meme"].n_unique(),
    )


def _best_matches(met: pl.DataFrame, side: str, other: str, mention: str) -> pl.DataFrame:
    counts = met.group_by(side, other).agg(mentions=pl.col(mention).n_unique())
    return counts.sort("mentions", other, descending=[True, False]).unique(side, keep="first")


def _origins_right(
    found: pl.DataFrame, recovered: pl.DataFrame, gold: pl.DataFrame
) -> float | None:
    """Naming several origins for a meme earns the share of them that are true."""
    true = gold.filter("origin").select(meme_gold="meme", document="document", true=True).unique()
    named = recovered.join(found.filter("origin").select("meme", "document").unique(), on="meme")
    judged = named.join(true, on=["meme_gold", "document"], how="left")
    credit = judged.group_by("meme_gold").agg(pl.col("true").fill_null(False).mean())
    return share(credit["true"].sort().sum(), true["meme_gold"].n_unique())
