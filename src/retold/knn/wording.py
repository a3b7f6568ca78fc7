"""What the texts of a cluster share, and where two of them differ."""

import re
from difflib import SequenceMatcher

import numpy as np
import polars as pl

from retold.runtime.arrays import Ids
from retold.text.words import split_words

_GAP = "…"
_CHANGES = 3
_CHANGE_LENGTH = 60
_COMPARED_WORDS = 2000
_LINK = re.compile(r"(?<!\S)https?://\S*")
# Thai, Lao, Burmese, Khmer, Chinese and Japanese have no spaces, so they differ by the character.
_UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3001-\u30ff\u3400-\u9fff"
_PIECE = re.compile(rf"(?:[{_UNSPACED}]|[^\s{_UNSPACED}]+)\s*")
_MARKS = re.compile(r"(?<!\d)\W|\W(?!\d)")  # The point in 1.5 counts.


def _mark_varied_links(members: pl.DataFrame) -> pl.DataFrame:
    """A link is no word, so it would pass for shared. Put a word of the row's own in its place."""
    text, link = pl.col("text"), r"https?://\S*"
    varied = text.str.extract_all(link).list.join(" ").n_unique().over("cluster") > 1
    marked = text.str.replace_all(link, pl.format(" link{}", "row"))
    return members.with_columns(text=pl.when(varied).then(marked).otherwise(text))


def shared_wording(texts: pl.Series, clusters: Ids) -> pl.DataFrame:
    """Give each cluster's first text, less the words that another of its texts lacks."""
    members = pl.DataFrame({"cluster": clusters, "text": texts}).with_row_index("row")
    members = _mark_varied_links(members)
    words = split_words(members["text"], unwrap=False)
    rows = np.repeat(np.arange(len(texts)), np.diff(words.offsets))
    firsts = members.group_by("cluster").agg(pl.col("row", "text").first(), size=pl.len())
    every_word = pl.DataFrame(
        {
            "row": rows.astype(np.uint32),
            "cluster": clusters[rows],
            "word": words.hashes,
            "start": words.starts,
            "end": words.starts + words.lengths,
        }
    )
    holders = every_word.unique(["row", "word"]).group_by("cluster", "word").len("holders")
    last = pl.col("row") != pl.col("row").shift(-1, fill_value=len(texts))
    runs = (
        every_word.join(firsts.select("row", "size"), on="row", maintain_order="left")
        .join(holders, on=["cluster", "word"], maintain_order="left")
        .with_columns(shared=pl.col("holders") == pl.col("size"), last=last)
        .group_by(pl.struct("row", "shared").rle_id().alias("run"), maintain_order=True)
        .agg(pl.col("cluster", "shared", "start").first(), pl.col("end", "last").last())
        .join(firsts.select("cluster", "text"), on="cluster", maintain_order="left")
    )
    # A run at either end keeps the punctuation beyond it.
    start = pl.when(pl.col("cluster").is_first_distinct()).then(0).otherwise("start")
    length = pl.when(~pl.col("last")).then(pl.col("end") - start)
    piece = pl.when("shared").then(pl.col("text").str.slice(start, length)).otherwise(pl.lit(_GAP))
    wordings = runs.with_columns(piece=piece).group_by("cluster").agg(pl.col("piece").str.join(" "))
    return firsts.join(wordings, on="cluster", how="left").select(
        "cluster", wording=pl.coalesce("piece", "text")
    )


def difference(kept: str, dropped: str) -> str:
    """Name the first few changes of words that turn one text into the other."""
    old, new = (_PIECE.findall(_LINK.sub("", text)) for text in (kept, dropped))
    old_keys, new_keys = ([_key(word) for word in text] for text in (old, new))
    # difflib takes quadratic time, so it sees a stretch from the first change on.
    pairs = enumerate(zip(old_keys, new_keys, strict=False))
    alike = next((at for at, (a, b) in pairs if a != b), min(len(old), len(new)))
    stretch = slice(alike, alike + _COMPARED_WORDS)
    old, new = old[stretch], new[stretch]
    edits = SequenceMatcher(None, old_keys[stretch], new_keys[stretch]).get_opcodes()
    changes = [
        f"{_quote(old[old_start:old_stop])} → {_quote(new[new_start:new_stop])}"
        for kind, old_start, old_stop, new_start, new_stop in edits
        if kind != "equal" and any(map(_key, old[old_start:old_stop] + new[new_start:new_stop]))
    ]
    more = [_GAP] if len(changes) > _CHANGES else []
    return "; ".join(changes[:_CHANGES] + more) or "only case, punctuation, spacing or links"


def _key(word: str) -> str:
    return _MARKS.sub("", word.rstrip().casefold())


def _quote(words: list[str]) -> str:
    text = " ".join("".join(words).split())
    return f'"{text[:_CHANGE_LENGTH]}{_GAP if len(text) > _CHANGE_LENGTH else ""}"'
