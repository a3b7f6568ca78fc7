"""Take boilerplate out of links, so that a saying and the footer after it are not one passage."""

import numpy as np
import polars as pl

from retold.memes.corpus import facts
from retold.memes.spans import Spans, covered_share, cut_spans

_FEWEST_OWN_WORDS = 7
_LONGEST_GAP = 80


def _length() -> pl.Expr:
    return pl.col("a_end") - pl.col("a_start") + pl.col("b_end") - pl.col("b_start")


def _covered(links: pl.DataFrame, cover: Spans) -> pl.Series:
    return pl.Series(np.maximum(*(covered_share(Spans.side(links, side), cover) for side in "ab")))


def _trim_side(links: pl.DataFrame, side: str, cover: Spans, texts: pl.Series) -> pl.DataFrame:
    """Move each end of a span that lies in the cover out of it, and on to the next word."""
    spans = Spans.side(links, side)
    starts, ends = (np.concatenate([[-1], np.sort(bounds), [2**62]]) for bounds in cover)
    # The cover falls into stretches wherever every span that has started has ended.
    gaps = np.flatnonzero(starts[1:] > ends[:-1])
    starts, ends = starts[np.append(0, gaps + 1)], ends[np.append(gaps, -1)]
    head = (ends[np.searchsorted(starts, spans.starts, "right") - 1] - spans.starts).clip(0)
    tail = (spans.ends - starts[np.searchsorted(ends, spans.ends)]).clip(0)
    moved = np.flatnonzero((head + tail > 0) & (head + tail < spans.ends - spans.starts))
    start, end = links[f"{side}_start"], links[f"{side}_end"]
    left = links[moved].select(
        row=side, start=start[moved] + head[moved], end=end[moved] - tail[moved]
    )

    def gap(window: pl.DataFrame, pattern: str) -> pl.Series:
        return cut_spans(texts, window).str.extract(pattern, 0).str.len_chars()

    opening = left.with_columns(pl.col("end").clip(None, pl.col("start") + _LONGEST_GAP))
    closing = left.with_columns(pl.col("start").clip(pl.col("end") - _LONGEST_GAP))
    first = (left["start"] + gap(opening, r"\A\W*")).clip(None, left["end"] - 1)
    last = (left["end"] - gap(closing, r"\W*\z")).clip(first + 1)
    return links.with_columns(start.clone().scatter(moved, first), end.clone().scatter(moved, last))


def _usual_extents(marked: pl.DataFrame, corpus: pl.DataFrame) -> pl.DataFrame:
    """Where a footer's place has taken in the text beside it, keep the part at the edge."""
    start, end = pl.col("start"), pl.col("end")
    usual = (end - start).median().over("meme").cast(pl.Int32)
    wide = (end - start > 1.25 * usual) & (pl.col("reason") != "stock phrase")
    closing = pl.col("tail") - end < start - pl.col("head")
    return marked.with_columns(facts(corpus, marked["row"], "head", "tail")).select(
        "row",
        "reason",
        start=pl.when(wide & closing).then(end - usual).otherwise(start),
        end=pl.when(wide & ~closing).then(start + usual).otherwise(end),
    )


def without_boilerplate(
    links: pl.DataFrame, marked: pl.DataFrame, corpus: pl.DataFrame, texts: pl.Series
) -> pl.DataFrame:
    """Drop the links that are little but the marked places, and trim footers off the others.

    `own` is the share of each link that is left and is not boilerplate.
    """
    marked = _usual_extents(marked, corpus)
    cover = Spans.of(marked)
    covered, words = pl.col("covered"), pl.col("words")
    # Boilerplate matches word for word, so the differences lie in the rest.
    all_words = words / pl.when("reworded").then(1).otherwise("score")
    own_words = all_words * (pl.col("score") - covered)
    links = links.with_columns(covered=_covered(links, cover))
    links = links.filter((covered <= 0.3) | (own_words >= _FEWEST_OWN_WORDS))

    touched = (links["covered"] > 0).arg_true()
    trimmed = links[touched].with_columns(before=_length())
    edges = Spans.of(marked.filter(pl.col("reason") != "stock phrase"))
    for side in "ab":
        trimmed = _trim_side(trimmed, side, edges, texts)
    kept = (words * _length() / pl.col("before")).ceil().cast(pl.Int32)
    trimmed = trimmed.with_columns(words=kept, covered=_covered(trimmed, cover))
    changed = ("a_start", "a_end", "b_start", "b_end", "words", "covered")
    links = links.with_columns(links[name].scatter(touched, trimmed[name]) for name in changed)
    return links.with_columns(own=1 - covered).filter(covered < 1).drop("covered")
