"""Which memes stand in the top list."""

import numpy as np
import polars as pl

from retold.memes.corpus import facts
from retold.memes.description import Described
from retold.memes.spans import Spans, covered_share
from retold.runtime.arrays import Array, Floats

_PART = 0.7
_RIVALS = 3
_FORMULA_WORDS = 11


def weightiest_first(memes: pl.DataFrame) -> pl.DataFrame:
    weight = pl.col("voices") * pl.col("words")
    return memes.sort(-weight, "first_row", "anchor", maintain_order=True)


def count_meetings(rows: Array, standings: Array) -> tuple[Array, Array, Array]:
    """Pair each held meme with the few weightiest above it in its document, and count the pairs."""
    held = np.sort(rows.astype(np.int64) << 32 | standings)
    starts, held = np.searchsorted(held, held >> 32 << 32), held & 0xFFFFFFFF
    votes = []
    for rival in range(_RIVALS):
        below = np.flatnonzero(np.arange(held.size) > starts + rival)
        votes.append(held[below] << 32 | held[starts[below] + rival])
    pairs, counts = np.unique(np.concatenate(votes), return_counts=True)
    return pairs >> 32, pairs & 0xFFFFFFFF, counts


def choose_wholes(parts: Array, meetings: Array, documents: Array) -> Array:
    """Find each part's first pair that meets in most of its `documents`. Pairs come by part."""
    often = np.flatnonzero(meetings >= _PART * documents[parts])
    return often.compress(np.diff(parts[often], prepend=-1) != 0)


def _find_wholes(holders: pl.DataFrame, memes: pl.DataFrame) -> pl.Series:
    """For each meme, a weightier one that stands in most of the same documents, or null."""
    listed = memes.select("meme", "voices", "words", "documents", "first_row", "anchor")
    listed = weightiest_first(listed.filter(memes["listed"]))
    standing = np.full(len(memes), -1)
    standing[listed["meme"].to_numpy()] = np.arange(len(listed))
    held = standing[holders["meme"].to_numpy()]
    parts, rivals, meetings = count_meetings(holders["row"].to_numpy()[held >= 0], held[held >= 0])
    chosen = choose_wholes(parts, meetings, listed["documents"].to_numpy())
    wholes = pl.repeat(None, len(memes), dtype=pl.UInt32, eager=True)
    return wholes.scatter(listed["meme"][parts[chosen]], listed["meme"][rivals[chosen]])


def memes_at(holders: pl.DataFrame, cover: Spans) -> Array:
    """Give the meme that starts last before the end of each span, in its document, or -1."""
    spans = Spans.of(holders)
    order = spans.order()
    starts = np.append(spans.starts[order], -1)
    last = np.searchsorted(starts[:-1], cover.ends) - 1
    owners = np.append(holders["meme"].to_numpy()[order].astype(np.int64), -1)
    return np.where(starts[last] >> 32 == cover.ends >> 32, owners[last], -1)


def own_words(holders: pl.DataFrame, cover: Spans, outside: Array) -> Floats:
    """Count each holder's words that are not in those spans of the cover that lead `outside`."""
    cover = Spans(cover.starts[outside], cover.ends[outside])
    own: Floats = (1 - covered_share(Spans.of(holders), cover)) * holders["words"].to_numpy()
    return own


def list_holders(described: Described) -> pl.DataFrame:
    mentions = described.mentions.with_columns(meme=described.owners("mentions"))
    return mentions.select("meme", "row", "start", "end", "words").filter(mentions["holder"])


def mark_listed(memes: pl.DataFrame, owners: Array, own: Floats) -> pl.DataFrame:
    """Set formulas aside, whose words mostly turn up by chance too. `own` is for each holder."""
    mean = pl.lit(pl.Series(np.bincount(owners, own) / np.bincount(owners)))
    formula = pl.col("minor") & (mean < _FORMULA_WORDS) & (mean < 0.7 * pl.col("words"))
    memes = memes.with_columns(aside=pl.coalesce("aside", pl.when(formula).then(pl.lit("formula"))))
    return memes.with_columns(
        listed=pl.col("reason").is_null() & pl.col("aside").is_null() & pl.col("crossing")
    )


def without_parts(memes: pl.DataFrame, wholes: pl.Series) -> pl.DataFrame:
    return memes.with_columns(part_of=wholes, listed=pl.col("listed") & wholes.is_null())


def rank_memes(
    described: Described, commonplaces: pl.DataFrame, corpus: pl.DataFrame
) -> pl.DataFrame:
    """Add `listed`, which leaves out boilerplate, those set `aside`, and those `part_of` others."""
    holders, cover = list_holders(described), Spans.both_sides(commonplaces)
    a_meme, b_meme = np.split(memes_at(holders, cover), 2)
    own = own_words(holders, cover, np.tile(a_meme != b_meme, 2))
    memes = described.memes.with_row_index("meme").with_columns(
        facts(corpus, described.memes["first_row"], "order")
    )
    memes = mark_listed(memes, holders["meme"].to_numpy(), own)
    return without_parts(memes, _find_wholes(holders, memes))
