"""The wordings of each meme, and which came from which."""

import numpy as np
import polars as pl

from retold.memes.corpus import precedes
from retold.memes.quoting import is_quoted
from retold.memes.spans import cut_spans
from retold.runtime.arrays import Array, Bools
from retold.runtime.ordering import stable_order
from retold.runtime.threads import run_blocks, thread_count
from retold.text.words import split_words

_SPAN = ["row", "start", "end"]
_BLOCK_MENTIONS = 1 << 13
_CLOSE = 0.75
# A start in lower case or on a sentence's last word, or two characters after the end that go on.
_RAGGED = r"\A(?:\p{Ll}|\w{5,}\.\s)|(?:[,;]\s|\s\w)\z"


def read_wordings(
    mentions: pl.DataFrame, texts: pl.Series, known: pl.DataFrame | None = None
) -> pl.DataFrame:
    """Add a `digest` of each mention's words, and `quoted`. `known` mentions save reading."""

    def read(spans: pl.DataFrame) -> pl.DataFrame:
        digests = split_words(cut_spans(texts, spans)).digests
        return pl.DataFrame([is_quoted(texts, spans), pl.Series("digest", digests)])

    def read_all(spans: pl.DataFrame) -> pl.DataFrame:
        size = min(_BLOCK_MENTIONS, len(spans) // thread_count() + 1)
        blocks = run_blocks(lambda low, high: read(spans[low:high]), len(spans), size)
        return pl.concat(blocks or [read(spans)], rechunk=True)

    spans = mentions.select(_SPAN)
    if known is None:
        return mentions.hstack(read_all(spans))
    known = known.select(*_SPAN, "quoted", "digest").unique(_SPAN)
    wordings = spans.join(known, on=_SPAN, how="left", maintain_order="left")
    unknown = wordings["digest"].is_null().arg_true()
    fresh = read_all(spans[unknown])
    return mentions.with_columns(
        wordings[name].scatter(unknown, fresh[name]) for name in ("quoted", "digest")
    )


def number_variants(mentions: pl.DataFrame) -> pl.DataFrame:
    """Add `variant`, which counts a meme's wordings from zero, and each wording's first mention."""
    wording = pl.col("digest") ^ pl.col("meme").cast(pl.UInt64)
    mentions = mentions.with_row_index("mention").with_columns(
        pioneer=pl.min("mention").over(wording)
    )
    memes, pioneers = mentions["meme"].to_numpy(), mentions["pioneer"].to_numpy()
    seen = np.cumsum(pioneers == np.arange(pioneers.size))
    return mentions.with_columns(variant=seen[pioneers] - seen[np.searchsorted(memes, memes)])


def describe_variants(
    mentions: pl.DataFrame, links: pl.DataFrame, corpus: pl.DataFrame
) -> pl.DataFrame:
    """Give each variant's first mention, its `parent` variant, and how many documents hold it.

    The parent is the earlier wording that shares the most words with it. Failing that it is the
    meme's first wording, if that is certainly earlier.
    """
    memes, rows, pioneers = (mentions[name].to_numpy() for name in ("meme", "row", "pioneer"))
    a, b = links["a_mention"].to_numpy(), links["b_mention"].to_numpy()
    useful = (pioneers[a] == a) & (pioneers[b] != a) & (memes[a] == memes[b])
    useful &= precedes(corpus, links["b"], links["a"]).to_numpy()
    likeness = (links["words"] * links["score"] * 1000).cast(pl.Int64).to_numpy()
    best = np.zeros(len(mentions), np.int64)
    np.maximum.at(best, a[useful], (likeness.clip(1, 2**30) << 32 | 2**31 - 1 - b)[useful])
    parents = np.where(best > 0, 2**31 - 1 - (best & 0xFFFFFFFF), np.searchsorted(memes, memes))

    firsts = np.flatnonzero(pioneers == np.arange(pioneers.size))
    parents = parents[firsts]
    earlier = precedes(corpus, mentions["row"][parents], mentions["row"][firsts])
    holding = pl.Series(pioneers.astype(np.int64) << 32 | rows).is_first_distinct().to_numpy()
    alike = (memes[a] == memes[b]) & (links["score"].to_numpy() >= _CLOSE)
    return mentions[firsts].with_columns(
        close=np.isin(firsts, np.append(a[alike], b[alike]), kind="table"),
        parent=mentions["variant"][parents].set(~earlier, None),
        documents=np.bincount(pioneers[holding], minlength=pioneers.size)[firsts],
    )


def _is_whole(spans: pl.DataFrame, texts: pl.Series) -> Bools:
    """Whether each span starts and ends as a sentence does."""
    wording = cut_spans(texts, spans.select("row", "start", pl.col("end") + 2))
    return wording.str.contains(_RAGGED).not_().to_numpy()


def usual_variants(variants: pl.DataFrame, memes: pl.DataFrame, texts: pl.Series) -> Array:
    """Find each meme's usual wording, unless it is a fragment.

    On a tie, whole sentences that are `close` to another mention win, and then the earliest.
    """
    owners = variants["meme"].to_numpy()
    fullness = np.minimum(variants["words"].to_numpy() / memes["words"].to_numpy()[owners], 0.7)
    merit = variants["documents"].to_numpy() * fullness**2
    best = np.zeros(len(memes))
    np.maximum.at(best, owners, merit)
    tops = np.flatnonzero(merit == best[owners])
    whole = variants["close"].to_numpy()[tops] & (np.bincount(owners[tops])[owners[tops]] > 1)
    whole[whole] = _is_whole(variants[tops[whole]], texts)
    tops = tops[stable_order(owners[tops], ~whole)]
    return tops[np.diff(owners[tops], prepend=-1) != 0]  # type: ignore[no-any-return]
