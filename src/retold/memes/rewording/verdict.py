"""Which shortlisted pairs are alike by more than chance."""

import polars as pl

from retold.memes.rewording.rarity import UNITS_PER_NAT

# All in nats. A pair must share this much, which a date or a greeting does not.
LEAST_SHARED = 17
_BASE_DOUBT = 15
# A sentence with many loose matches is a formula, and links between formulas chain.
_DOUBT_FOR_EACH_RIVAL, _MOST_RIVALS = 3, 16
# Long documents have many sentences, and so many chances to match.
_DOUBT_FOR_LENGTH, _MOST_SIBLINGS = 12, 30


def is_convincing(least_similarity: float) -> pl.Expr:
    """Ask for the least similarity, and for more of the rest the more doubt outweighs the pair."""
    rivals = (pl.col("crowd") - 1).clip(0, _MOST_RIVALS)
    own, other = (
        pl.col(name).clip(upper_bound=_MOST_SIBLINGS).log() for name in ("siblings", "b_siblings")
    )
    nats = _BASE_DOUBT + _DOUBT_FOR_EACH_RIVAL * rivals + _DOUBT_FOR_LENGTH * (own + other) / 2
    doubt = nats / (nats + pl.col("total") / UNITS_PER_NAT)
    needed = least_similarity + (1 - least_similarity) * doubt
    return (pl.col("score") >= needed) & (pl.col("shared") >= LEAST_SHARED * UNITS_PER_NAT)
