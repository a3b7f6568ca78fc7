"""Which shortlisted pairs are alike by more than chance."""

import polars as pl

from retold.memes.rewording.rarity import UNITS_PER_NAT

# All in nats. A pair must share this much, which a date or a greeting does not, and more in doubt.
LEAST_SHARED = 17
_SHARED_FOR_DOUBT = 0.15
_BASE_DOUBT = 13
# A sentence with many loose matches is a formula, and links between formulas chain.
_DOUBT_FOR_EACH_RIVAL, _MOST_RIVALS = 3, 16
# Long documents have many sentences, and so many chances to match.
_DOUBT_FOR_LENGTH, _MOST_SIBLINGS = 16, 20
# A sentence's best link joins it to a meme. Any other may join two memes.
_DOUBT_FOR_BRIDGE = 25
# Two sentences of one length that differ in their names, or in figures too, must share this much.
_FORM, _FORM_WITH_FIGURES = 27, 55


def _convinces(least_similarity: float, added_doubt: pl.Expr) -> pl.Expr:
    """Ask for the least similarity, and for more of the rest the more doubt outweighs the pair."""
    nats = _BASE_DOUBT + added_doubt
    doubt = nats / (nats + pl.col("total") / UNITS_PER_NAT)
    needed = least_similarity + (1 - least_similarity) * doubt
    enough = (LEAST_SHARED + _SHARED_FOR_DOUBT * added_doubt) * UNITS_PER_NAT
    return (pl.col("score") >= needed) & (pl.col("shared") >= enough)


def _same_subject(pairs: pl.DataFrame, places: pl.DataFrame) -> pl.Series:
    """Tell a retelling from one form filled in twice: "Acme rose 5 percent", "Globex fell 9"."""
    sides = places.select("names", "figures", "words")
    own, other = sides[pairs["sentence"]], sides[pairs["earlier"]]

    def disjoint(column: str) -> pl.Series:
        return (own[column] != 0) & (other[column] != 0) & (own[column] & other[column] == 0)

    both = own["names"] & other["names"]
    renamed = (both != own["names"]) & (both != other["names"])
    longer, nats = (own["words"] - other["words"]).abs(), pairs["shared"] / UNITS_PER_NAT
    by_figures = renamed & disjoint("figures") & (longer <= 2) & (nats < _FORM_WITH_FIGURES)
    by_names = disjoint("names") & (longer <= 1) & (nats < _FORM)
    return ~(by_figures | by_names)


def convincing(pairs: pl.DataFrame, places: pl.DataFrame, least_similarity: float) -> pl.DataFrame:
    """Keep the pairs that make links. Their `sentence` and `earlier` are rows of `places`."""
    rivals = (pl.col("crowd") - 1).clip(0, _MOST_RIVALS)
    own, other = (
        pl.lit(places["siblings"]).gather(end).clip(upper_bound=_MOST_SIBLINGS).log()
        for end in ("sentence", "earlier")
    )
    doubt = pl.col("doubt")
    is_best = pl.col("score").rank("ordinal", descending=True).over("sentence") == 1
    return (
        pairs.with_columns(
            doubt=_DOUBT_FOR_EACH_RIVAL * rivals + _DOUBT_FOR_LENGTH * (own + other) / 2
        )
        .filter(_convinces(least_similarity, doubt), _same_subject(pairs, places))
        .filter(is_best | _convinces(least_similarity, doubt + _DOUBT_FOR_BRIDGE))
    )
