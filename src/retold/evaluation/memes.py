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


def score_memes(memes: pl.DataFrame, mentions: pl.DataFrame, gold: pl.DataFrame) -> MemeScores:
    """Compare a study's memes, less boilerplate, with gold mentions.

    Gold has the columns meme and document, and may have start, end and a boolean origin. A meme
    is scored against the one meme on the other side that it meets most, so melting two memes costs
    precision, and splitting one costs recall.
    """
    memes = memes.filter(~pl.col("boilerplate"))
    found = mentions.join(memes, on="meme", how="semi").with_row_index("mention")
    gold = gold.with_row_index("mention")
    met = found.join(gold, on="document", suffix="_gold")
    if "start" in gold.columns:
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
        origin=_origins_right(memes, recovered, gold) if "origin" in gold.columns else None,
        found_memes=len(memes),
        gold_memes=gold["meme"].n_unique(),
    )


def _best_matches(met: pl.DataFrame, side: str, other: str, mention: str) -> pl.DataFrame:
    counts = met.group_by(side, other).agg(mentions=pl.col(mention).n_unique())
    return counts.sort("mentions", other, descending=[True, False]).unique(side, keep="first")


def _origins_right(
    memes: pl.DataFrame, recovered: pl.DataFrame, gold: pl.DataFrame
) -> float | None:
    true = gold.filter("origin").select(meme_gold="meme", origin="document").unique()
    named = recovered.join(memes.select("meme", "origin"), on="meme")
    right = named.join(true, on=["meme_gold", "origin"], how="semi")
    return share(len(right), true["meme_gold"].n_unique())
