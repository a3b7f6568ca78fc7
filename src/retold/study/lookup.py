"""Find where a text that is not in a study has appeared in it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from retold.memes.matching import link_passages
from retold.memes.postings import PLACE_MASK, build_postings, select_postings
from retold.memes.seeds import Index
from retold.runtime.arrays import Hashes, Ints, offsets_of
from retold.runtime.errors import InputError
from retold.study.evidence import EXTENTS, has_current_hashes, read_postings
from retold.study.folder import Snapshot
from retold.study.options import Options
from retold.text.words import split_words


def match_text(text: str, others: pl.Series, study: Snapshot) -> pl.DataFrame:
    """Link each of the others, by its position as `a`, to the passages of the text as `b`."""
    options = Options.from_json(study.manifest.options)
    words = split_words(pl.concat([pl.Series([text]), others]))
    entries = build_postings(words, options.shingle_words)
    index = Index(entries, words.offsets, lenders=1)
    links = link_passages(index, words, options.min_words, np.arange(len(others) + 1) > 0)
    return links.with_columns(pl.col("a") - 1)


@dataclass(frozen=True)
class Shingles:
    """A study's stored postings, and where each document starts among their places."""

    parts: list[Hashes]
    offsets: Ints
    size: int

    @classmethod
    def read(cls, study: Snapshot) -> Self:
        if not has_current_hashes(study):
            raise InputError(
                "Another version of retold traced this study. To look texts up in it, run "
                "`retold add STUDY --refresh`."
            )
        return cls(
            read_postings(study),
            offsets_of(study.read(EXTENTS, ["length"])["length"].to_numpy()),
            Options.from_json(study.manifest.options).shingle_words,
        )

    def candidates(self, text: str) -> pl.DataFrame:
        """Each `row` that may share something with the text, and its number of `shingles`."""
        wanted = build_postings(split_words(pl.Series([text])), self.size)
        places = (select_postings(self.parts, wanted) & PLACE_MASK).astype(np.int64)
        rows = np.searchsorted(self.offsets, np.sort(places), "right") - 1
        return pl.DataFrame(np.unique(rows, return_counts=True), ["row", "shingles"])
