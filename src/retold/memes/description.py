"""All that can be said of a meme without looking at any other."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from retold.memes.asides import set_aside
from retold.memes.grouping import Grouping
from retold.memes.reach import mark_firsts, measure_reach
from retold.memes.spans import cut_spans, expand_ranges
from retold.memes.variants import describe_variants, number_variants, read_wordings, usual_variants
from retold.runtime.arrays import Array, offsets_of


class Described(NamedTuple):
    """Memes, and the mentions and variants of each in turn. Only spans stand for texts.

    Among a meme's columns are how many `mentions` and `variants` it has, and its `usual` variant.
    """

    memes: pl.DataFrame
    mentions: pl.DataFrame
    variants: pl.DataFrame

    def owners(self, table: str) -> Array:
        """The position of the meme of each of the "mentions" or "variants"."""
        return np.arange(len(self.memes), dtype=np.int32).repeat(self.memes[table].to_numpy())

    def rows(self, table: str, memes: Array) -> pl.DataFrame:
        """The "mentions" or "variants" of the memes at these positions."""
        offsets = offsets_of(self.memes[table].to_numpy())
        frame: pl.DataFrame = getattr(self, table)
        return frame[expand_ranges(offsets[memes], offsets[memes + 1])[1]]

    def take(self, memes: Array) -> Described:
        return Described(
            self.memes[memes], self.rows("mentions", memes), self.rows("variants", memes)
        )


def stack_described(parts: Sequence[Described]) -> Described:
    return Described(*(pl.concat(tables, rechunk=True) for tables in zip(*parts, strict=True)))


def meme_order(memes: pl.DataFrame, corpus: pl.DataFrame) -> Array:
    """Order memes by what they are, whichever were grouped together. Boilerplate comes last."""
    keys = pl.col("reason").is_not_null(), corpus["order"].gather(memes["first_row"]), "id"
    return memes.select(pl.arg_sort_by(*keys, maintain_order=True)).to_series().to_numpy()


def meme_ids(memes: pl.DataFrame, document_ids: pl.Series, suffix: str = "") -> pl.Series:
    key = pl.format("{}@{}" + suffix, document_ids.gather(memes["first_row"]), "anchor")
    keys = memes.select(key.cast(pl.Binary)).to_series().to_list()
    return pl.Series("id", [hashlib.sha256(key).hexdigest()[:16] for key in keys], pl.String)


def describe(
    grouping: Grouping,
    documents: pl.DataFrame,
    corpus: pl.DataFrame,
    known: pl.DataFrame | None = None,
) -> Described:
    """`documents` has ids and texts. Mentions that were described before, as `known`, save work."""
    texts = documents["text"]
    mentions = read_wordings(grouping.mentions, texts, known)
    mentions = mark_firsts(number_variants(mentions), corpus)
    variants = describe_variants(mentions, grouping.links, corpus)
    holders = mentions.filter("holder")
    memes = grouping.memes.hstack(measure_reach(holders, corpus))
    usual = variants[usual_variants(variants, memes, texts)]
    memes = memes.with_columns(
        meme_ids(memes, documents["id"]),
        cut_spans(texts, usual),
        minor=pl.col("reason").is_null() & (5 * pl.col("words") < pl.col("extent")),
        usual=usual["variant"],
        mentions=np.bincount(mentions["meme"].to_numpy()),
        variants=np.bincount(variants["meme"].to_numpy()),
    )
    aside = set_aside(memes, holders, variants, corpus, texts)
    return Described(
        memes.with_columns(aside=aside).drop("text", "extent"),
        mentions.drop("meme", "mention", "pioneer"),
        variants.select("row", "start", "end", "variant", "parent", "documents"),
    )
