"""How influence lifts a text score, and TF-IDF cosine."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from retold.index.highlight import Pattern, spellings
from retold.index.words import fold
from retold.runtime.arrays import Bools, Floats

_PASSED_ON = 0.85


def lift(standing: Floats) -> Floats:
    """Give a factor from 2/3 to 4/3, which is 1 for a standing of 1.

    It levels off, so that no fame makes up for matching half as well.
    """
    return (2 + 4 * standing) / (3 + 3 * standing)


def link_lift(pagerank: Floats) -> Floats:
    """A document that nothing points to has the lowest PageRank, and a standing of 1."""
    return lift(pagerank / pagerank.min(initial=1))


def flow_lift(pagerank: Floats, borrows: Bools) -> Floats:
    """Count only the PageRank that a document keeps.

    An early copy that others copy has nearly its origin's PageRank, but passes most of it on.
    """
    return lift(pagerank / pagerank.min(initial=1) * np.where(borrows, 1 - _PASSED_ON, 1))


def cosines(
    patterns: Sequence[Pattern], texts: Sequence[str], holders: Callable[[str], int], size: int
) -> Floats:
    """Give each text's TF-IDF cosine with the query. `holders` of `size` texts have a word."""
    words = pl.Series("word", list(map(fold, texts)), pl.String).str.split(" ")
    counts = words.to_frame().with_row_index().explode("word").filter(pl.col("word") != "")
    counts = counts.group_by("index", "word").len().sort("word", "index")
    vocabulary = counts["word"].unique(maintain_order=True).to_list()
    asked: Counter[str] = Counter()
    for pattern in patterns:
        for word in pattern.words:
            asked.update(dict.fromkeys(spellings(word, pattern.edits, vocabulary), pattern.boost))

    def rarity(words: Sequence[str]) -> Floats:
        counts: Floats = np.array(list(map(holders, words)), np.float64)
        return 1 + np.log((1 + size) / (1 + counts))

    # A word that no text has is no dimension of the space.
    known = [word for word in asked if holders(word)]
    length = np.linalg.norm(rarity(known) * [asked[word] for word in known])
    if not length:
        return np.ones(len(texts))
    rarities, numbers = rarity(vocabulary), counts["word"].rle_id().to_numpy()
    query = rarities * [asked[word] for word in vocabulary] / length
    rows, weights = counts["index"].to_numpy(), counts["len"].to_numpy() * rarities[numbers]
    lengths = np.sqrt(np.bincount(rows, weights**2, len(texts)))
    products = np.bincount(rows, weights * query[numbers], len(texts))
    return products / np.maximum(lengths, 1)
