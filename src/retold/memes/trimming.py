"""Take boilerplate out of links, so that a saying and the footer after it are not one passage."""

import numpy as np
import polars as pl

from retold.memes.corpus import facts
from retold.memes.spans import Spans, covered_share, cut_spans
from retold.runtime.arrays import Bools, Ints
from retold.runtime.threads import run_tasks

_FEWEST_OWN_WORDS = 7
_LONGEST_GAP = 80
# The cover's outermost character, with the rest of a word that it cuts in a script with capitals.
_COVERED = r"(?:[\p{Lu}\p{Ll}\d]+|(?s:.))"


def _length() -> pl.Expr:
    return pl.col("a_end") - pl.col("a_start") + pl.col("b_end") - pl.col("b_start")


def _covered(links: pl.DataFrame, cover: Spans) -> pl.Series:
    return pl.Series(np.maximum(*(covered_share(Spans.side(links, side), cover) for side in "ab")))


def _trim_side(links: pl.DataFrame, side: str, cover: Spans, texts: pl.Series) -> list[pl.Series]:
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

    def gap(cut: Bools, low: pl.Expr, high: pl.Expr, pattern: str) -> Ints:
        window = cut_spans(texts, left.select("row", start=low, end=high).filter(cut))
        gaps = np.zeros(cut.size, np.int64)
        gaps[cut] = window.str.extract(pattern, 0).str.len_chars().fill_null(1).to_numpy() - 1
        return gaps

    low, high = pl.col("start"), pl.col("end")
    opening = gap(
        head[moved] > 0, low - 1, high.clip(None, low + _LONGEST_GAP), rf"\A{_COVERED}\W*"
    )
    closing = gap(tail[moved] > 0, low.clip(high - _LONGEST_GAP), high + 1, rf"\W*{_COVERED}\z")
    first = (left["start"] + opening).clip(None, left["end"] - 1)
    last = (left["end"] - closing).clip(first + 1)
    return [start.clone().scatter(moved, first), end.clone().scatter(moved, last)]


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
    a, b = run_tasks(lambda side: _trim_side(trimmed, side, edges, texts), "ab")
    trimmed = trimmed.with_columns(*a, *b)
    kept = (words * _length() / pl.col("before")).ceil().cast(pl.Int32)
    trimmed = trimmed.with_columns(words=kept, covered=_covered(trimmed, cover))
    changed = ("a_start", "a_end", "b_start", "b_end", "words", "covered")
    links = links.with_columns(links[name].scatter(touched, trimmed[name]) for name in changed)
    return links.with_columns(own=1 - covered).filter(covered < 1).drop("covered")
