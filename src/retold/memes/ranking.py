"""Which memes stand in the top list."""

import numpy as np
import polars as pl

from retold.memes.corpus import facts
from retold.memes.description import Described
from retold.memes.spans import Spans, covered_share
from retold.runtime.arrays import Floats

_PART = 0.7
_RIVALS = 3
_FORMULA_WORDS = 11


def _find_wholes(holders: pl.DataFrame, memes: pl.DataFrame) -> pl.Series:
    """For each meme, a weightier one that stands in most of the same documents, or null."""
    listed = memes.select("meme", "voices", "words", "documents", "first_row", "anchor")
    listed = listed.filter(memes["listed"]).sort(
        -(pl.col("voices") * pl.col("words")), "first_row", "anchor", maintain_order=True
    )
    standing = np.full(len(memes), -1)
    standing[listed["meme"].to_numpy()] = np.arange(len(listed))
    held = standing[holders["meme"].to_numpy()]
    held = np.sort((holders["row"].to_numpy().astype(np.int64) << 32 | held)[held >= 0])
    starts, held = np.searchsorted(held, held >> 32 << 32), held & 0xFFFFFFFF
    votes = []
    for rival in range(_RIVALS):
        below = np.flatnonzero(np.arange(held.size) > starts + rival)
        votes.append(held[below] << 32 | held[starts[below] + rival])
    pairs, counts = np.unique(np.concatenate(votes), return_counts=True)
    pairs = pairs[counts >= _PART * listed["documents"].to_numpy()[pairs >> 32]]
    pairs = pairs[np.diff(pairs >> 32, prepend=-1) != 0]
    wholes = pl.repeat(None, len(memes), dtype=pl.UInt32, eager=True)
    return wholes.scatter(listed["meme"][pairs >> 32], listed["meme"][pairs & 0xFFFFFFFF])


def _own_words(holders: pl.DataFrame, commonplaces: pl.DataFrame) -> Floats:
    """The mean number of each meme's words that do not turn up by chance outside the meme."""
    spans, memes = Spans.of(holders), holders["meme"].to_numpy()
    order = spans.order()
    starts, owners = spans.starts[order], np.append(memes[order], -1)
    cover = Spans.both_sides(commonplaces)
    a_meme, b_meme = np.split(owners[np.searchsorted(starts, cover.ends) - 1], 2)
    outside = np.tile(a_meme != b_meme, 2)
    cover = Spans(cover.starts[outside], cover.ends[outside])
    own = (1 - covered_share(spans, cover)) * holders["words"].to_numpy()
    return np.bincount(memes, own) / np.bincount(memes)


def rank_memes(
    described: Described, commonplaces: pl.DataFrame, corpus: pl.DataFrame
) -> pl.DataFrame:
    """Add `listed`, which leaves out boilerplate, those set `aside`, and those `part_of` others."""
    mentions = described.mentions.with_columns(meme=described.owners("mentions"))
    holders = mentions.select("meme", "row", "start", "end", "words").filter(mentions["holder"])
    own = pl.lit(pl.Series(_own_words(holders, commonplaces)))
    formula = pl.col("minor") & (own < _FORMULA_WORDS) & (own < 0.7 * pl.col("words"))
    memes = described.memes.with_row_index("meme").with_columns(
        *facts(corpus, described.memes["first_row"], "order"),
        aside=pl.coalesce("aside", pl.when(formula).then(pl.lit("formula"))),
    )
    memes = memes.with_columns(
        listed=pl.col("reason").is_null() & pl.col("aside").is_null() & pl.col("crossing")
    )
    memes = memes.with_columns(part_of=_find_wholes(holders, memes))
    return memes.with_columns(pl.col("listed") & pl.col("part_of").is_null())
