"""List a corpus's passages, and explain an empty list."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from retold.memes.matching import MIN_WORDS, link_passages
from retold.memes.pairs import link_pairs
from retold.memes.postings import build_postings
from retold.memes.seeds import Index
from retold.runtime.arrays import Ids
from retold.runtime.errors import require_range
from retold.runtime.progress import note, warn
from retold.tables.values import count_rows
from retold.text.words import Words

PARTNERS = 20
_LONGEST_SHINGLE = 100
_MOST = 10**9


def check_limits(shingle: int, min_words: int, partners: int) -> None:
    require_range("min-words", min_words, 1, _MOST)
    require_range("shingle", shingle, 1, _LONGEST_SHINGLE)
    require_range("partners", partners, 1, _MOST)


def warn_of_blanks(rows: int) -> None:
    if rows:
        warn(f"Found no words to compare in {count_rows(rows)}.")


def has_most_partners(links: pl.DataFrame, partners: int) -> bool:
    """Whether some place has as many links as it may, so that more could exist."""
    return (links.group_by("a", "a_start").len()["len"] > partners).any()


def note_partner_limit(partners: int) -> None:
    note(
        "Where many documents share a passage, each is paired with the first and the "
        f"{partners:,} before it. Raise --partners for more pairs."
    )


@dataclass(frozen=True)
class Listing:
    """What to compare: the given `pairs` of rows, or each row with those before it.

    With `references`, the first so many rows are compared with the others and not among
    themselves. Rows of one series are never compared.
    """

    texts: pl.Series
    words: Words
    shingle: int
    min_words: int
    partners: int
    reworded: bool
    pairs: Ids | None = None
    series: Ids | None = None
    references: int | None = None

    @cached_property
    def links(self) -> pl.DataFrame:
        if self.pairs is None and not self.reworded:
            return self._search(self.min_words)
        if (pairs := self.pairs) is None:
            found = self._search(min(self.min_words, MIN_WORDS))
            pairs = found.select("a", "b").unique(maintain_order=True).to_numpy()
        elif self.series is not None:
            pairs = pairs[self.series[pairs[:, 0]] != self.series[pairs[:, 1]]]
        return link_pairs(
            self.texts,
            self.words,
            np.array(pairs, np.int32, order="C"),
            shingle=self.shingle,
            min_words=self.min_words,
            reworded=self.reworded,
        )

    def _search(self, min_words: int) -> pl.DataFrame:
        entries = build_postings(self.words, self.shingle)
        index = Index(
            entries, self.words.offsets, None, self.series, self.partners, self.references
        )
        targets = np.arange(len(self.texts)) >= (self.references or 0)
        return link_passages(index, self.words, min_words, targets)

    def explain_empty(self, across: str | None) -> str:
        """Name the limit that left no passages, by lifting each in turn."""
        if np.count_nonzero(self.words.digests) < 2:
            return "Fewer than two documents have words to compare."
        strict = replace(self, reworded=False)
        if self.series is not None and len(replace(strict, series=None).links):
            return (
                f"Only documents with the same {across} share any. Give --across id to list them."
            )
        if len(shorter := replace(strict, min_words=self.shingle).links):
            longest = shorter["words"].to_numpy().max()
            return (
                f"The longest match has {longest} words, and --min-words is {self.min_words}. "
                "Lower it."
            )
        return (
            f"No documents that were compared share {self.shingle} words in a row. "
            "Lower --shingle and --min-words to find shorter or more broken matches."
        )
