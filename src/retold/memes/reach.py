"""How far each meme reaches, and who had it first. Mentions are sorted by meme, then time."""

import numpy as np
import polars as pl

from retold.memes.corpus import EARLIEST
from retold.runtime.arrays import Array, Bools


def _first_with(column: str, mentions: pl.DataFrame, corpus: pl.DataFrame) -> Bools:
    values = corpus[column].to_numpy()[mentions["row"].to_numpy()].view(np.uint32)
    keys = mentions["meme"].to_numpy().astype(np.int64) << 32 | values
    return pl.Series(keys).is_first_distinct().to_numpy()


def mark_firsts(mentions: pl.DataFrame, corpus: pl.DataFrame) -> pl.DataFrame:
    """Add `first`: the mention is dated, and no other of its meme precedes it.

    `holder` marks a meme's first mention in each document, and `new_voice` that by each voice.
    """
    memes, rows = mentions["meme"].to_numpy(), mentions["row"].to_numpy()
    opens, closes = (corpus[name].to_numpy()[rows] for name in ("opens", "closes"))
    return mentions.with_columns(
        first=(opens > EARLIEST) & (opens < closes[np.searchsorted(memes, memes)]),
        holder=(np.diff(memes, prepend=-1) != 0) | (np.diff(rows, prepend=-1) != 0),
        new_voice=_first_with("voice", mentions, corpus),
    )


def measure_reach(holders: pl.DataFrame, corpus: pl.DataFrame) -> pl.DataFrame:
    columns = ("meme", "row", "first", "new_voice")
    memes, rows, first, new_voice = (holders[name].to_numpy() for name in columns)
    documents = np.bincount(memes)
    heads = documents.cumsum() - documents

    def count(chosen: Bools) -> Array:
        return np.bincount(memes[chosen], minlength=documents.size)

    timed, tied = count(corpus["opens"].to_numpy()[rows] > EARLIEST), count(first)
    return pl.DataFrame(
        {
            "documents": documents,
            "sources": count(new_voice & (corpus["voice"].to_numpy()[rows] >= 0)),
            "voices": count(new_voice),
            "crossing": count(_first_with("series", holders, corpus)) > 1,
            "words": np.bincount(memes, holders["words"].to_numpy()) / documents,
            "extent": np.bincount(memes, corpus["length"].to_numpy()[rows]) / documents,
            "first_row": rows[heads],
            "last_row": rows[heads + np.maximum(timed - 1, 0)],
            "tied": np.where(tied > 1, tied, 0),
            "one_origin": (tied == 1) & (timed > 1),
            "one_source": (count(first & new_voice) == 1) & (timed > 1),
        }
    )
