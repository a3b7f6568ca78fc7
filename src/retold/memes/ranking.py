"""Each meme's reach and origin, and its place in the top list."""

import numpy as np
import polars as pl

from retold.memes.corpus import EARLIEST, facts
from retold.memes.spans import Spans, covered_share
from retold.runtime.arrays import Floats

_PART = 0.7
_RIVALS = 3
_FORMULA_WORDS = 11


def mark_firsts(mentions: pl.DataFrame, corpus: pl.DataFrame) -> pl.DataFrame:
    """Add `first`: the mention is dated, and no other of its meme precedes it.

    Also add `holder`, which marks one mention for each meme in each document.
    """
    memes, rows = mentions["meme"].to_numpy(), mentions["row"].to_numpy()
    opens, closes = (corpus[name].to_numpy()[rows] for name in ("opens", "closes"))
    first = (opens > EARLIEST) & (opens < closes[np.searchsorted(memes, memes)])
    holder = (np.diff(memes, prepend=-1) != 0) | (np.diff(rows, prepend=-1) != 0)
    return mentions.with_columns(first=first, holder=holder)


def _measure_reach(holders: pl.DataFrame, corpus: pl.DataFrame) -> pl.DataFrame:
    memes, rows, first = (holders[name].to_numpy() for name in ("meme", "row", "first"))
    documents = np.bincount(memes)
    heads = documents.cumsum() - documents

    def count(chosen: np.ndarray) -> np.ndarray:
        return np.bincount(memes[chosen], minlength=documents.size)

    def distinct(column: str) -> np.ndarray:
        key = memes.astype(np.int64) << 32 | corpus[column].to_numpy()[rows].view(np.uint32)
        return pl.Series(key).is_first_distinct().to_numpy()

    voices = corpus["voice"].to_numpy()[rows]
    timed, tied = count(corpus["opens"].to_numpy()[rows] > EARLIEST), count(first)
    new_voice = distinct("voice")
    alone = count(first & new_voice) == 1
    reach = pl.DataFrame(
        {
            "documents": documents,
            "sources": count(new_voice & (voices >= 0)),
            "voices": count(new_voice),
            "crossing": count(distinct("series")) > 1,
            "words": np.bincount(memes, holders["words"].to_numpy()) / documents,
            "extent": np.bincount(memes, corpus["length"].to_numpy()[rows]) / documents,
            "first_row": rows[heads],
            "last_row": rows[heads + np.maximum(timed - 1, 0)],
            "tied": np.where(tied > 1, tied, 0),
            "one_origin": (tied == 1) & (timed > 1),
            "one_source": alone & (timed > 1),
        }
    )
    return reach.with_row_index("meme")


def _choose_texts(variants: pl.DataFrame, memes: pl.DataFrame) -> pl.Series:
    """The usual wording, unless it is a fragment. On a tie the earliest."""
    owners = variants["meme"].to_numpy()
    fullness = np.minimum(variants["words"].to_numpy() / memes["words"].to_numpy()[owners], 0.7)
    merit = variants["documents"].to_numpy() * fullness**2
    best = np.zeros(len(memes))
    np.maximum.at(best, owners, merit)
    tops = np.flatnonzero(merit == best[owners])
    return variants["text"].gather(tops[np.diff(owners[tops], prepend=-1) != 0])


def _is_name() -> pl.Expr:
    """Many capitals make a title, an address or a list of names."""
    sample = pl.col("text").str.head(200)
    capitals = sample.str.count_matches(r"(?-u:\b)\p{Lu}\p{Ll}")
    return capitals > sample.str.count_matches(r"\s\p{Ll}{4}") * 2


def _find_wholes(holders: pl.DataFrame, memes: pl.DataFrame) -> pl.Series:
    """For each meme, a weightier one that stands in most of the same documents, or null."""
    listed = memes.filter("listed").sort(
        pl.col("voices") * pl.col("words"), "first_row", "anchor", descending=[True, False, False]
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
    order = np.argsort(spans.starts, stable=True)
    starts, owners = spans.starts[order], np.append(memes[order], -1)
    cover = Spans.both_sides(commonplaces)
    a_meme, b_meme = np.split(owners[np.searchsorted(starts, cover.ends) - 1], 2)
    outside = np.tile(a_meme != b_meme, 2)
    cover = Spans(cover.starts[outside], cover.ends[outside])
    own = (1 - covered_share(spans, cover)) * holders["words"].to_numpy()
    return np.bincount(memes, own) / np.bincount(memes)


def rank_memes(
    memes: pl.DataFrame,
    mentions: pl.DataFrame,
    variants: pl.DataFrame,
    commonplaces: pl.DataFrame,
    corpus: pl.DataFrame,
) -> pl.DataFrame:
    """Describe each meme. `listed` leaves out boilerplate, those set `aside`, and parts."""
    holders = mentions.filter("holder")
    memes = memes.hstack(_measure_reach(holders, corpus))
    memes = memes.with_columns(
        *facts(corpus, memes["first_row"], "order"),
        text=_choose_texts(variants, memes),
        variants=np.bincount(variants["meme"].to_numpy()),
        own=_own_words(holders, commonplaces),
    )
    minor = pl.col("reason").is_null() & (5 * pl.col("words") < pl.col("extent"))
    names = memes.filter(minor).filter(_is_name())["meme"]
    formula = minor & (pl.col("own") < _FORMULA_WORDS) & (pl.col("own") < 0.7 * pl.col("words"))
    aside = pl.when(pl.col("meme").is_in(names.implode())).then(pl.lit("name"))
    memes = memes.with_columns(aside=aside.when(formula).then(pl.lit("formula")))
    memes = memes.with_columns(
        listed=pl.col("reason").is_null() & pl.col("aside").is_null() & pl.col("crossing")
    )
    memes = memes.with_columns(part_of=_find_wholes(holders, memes))
    return memes.with_columns(pl.col("listed") & pl.col("part_of").is_null())
