"""Find a meme in the copies of a longer passage that holds it.

A document that copies a whole article is linked to the article once. It also holds the sentence
that others have quoted from there, though no link says so.
"""

import numpy as np
import polars as pl

from retold.memes.spans import Spans, cut_spans, expand_ranges

_FAITHFUL = 0.8
_DRIFT = 200


def _holdings(memes: np.ndarray, rows: np.ndarray) -> pl.Series:
    return pl.Series(memes.astype(np.int64) << 32 | rows)


def find_passengers(places: pl.DataFrame, links: pl.DataFrame, texts: pl.Series) -> pl.DataFrame:
    """Give the further places that hold a place's very characters. Places come sorted by start."""
    links = links.filter(pl.col("score") >= _FAITHFUL).select(
        pl.selectors.matches("^[ab](_start|_end)?$")
    )
    spans, carriers = Spans.of(places), Spans.side(links, "b")
    link, place = expand_ranges(*(np.searchsorted(spans.starts, bound) for bound in carriers))
    memes = places["meme"].to_numpy()
    wanted = _holdings(memes[place], links["a"].to_numpy()[link])
    missing = spans.ends[place] <= carriers.ends[link]
    missing &= ~wanted.is_in(_holdings(memes, places["row"].to_numpy()).implode()).to_numpy()
    chosen = np.flatnonzero(missing)[wanted.filter(missing).is_first_distinct().to_numpy()]
    found, links = places[pl.Series(place[chosen])], links[pl.Series(link[chosen])]

    # The text lies about as far from one end of the link as it does in the original.
    ends = [links[f"a_{end}"] - links[f"b_{end}"] for end in ("start", "end")]
    windows = links.select(
        row="a",
        start=pl.max_horizontal("a_start", found["start"] + pl.min_horizontal(ends) - _DRIFT),
        end=pl.min_horizontal("a_end", found["end"] + pl.max_horizontal(ends) + _DRIFT),
    )
    windows = windows.with_columns(
        pl.col("end").clip("start", pl.col("start") + (found["end"] - found["start"]) + 50 * _DRIFT)
    )
    parts = cut_spans(texts, windows).str.splitn(cut_spans(texts, found), 2).struct.unnest()
    start = windows["start"] + parts["field_0"].str.len_chars().cast(pl.Int32)
    found = found.with_columns(
        row=windows["row"], start=start, end=start + found["end"] - found["start"]
    )
    return found.filter(parts["field_1"].is_not_null())
