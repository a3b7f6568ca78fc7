"""From a list of distinct texts to the representative of each."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from retold.knn.clusters import NO_MATCH, Matcher
from retold.knn.finders import LshFinder, PostingsFinder, StringFinder
from retold.measures.base import Measure
from retold.measures.cosine import Cosine
from retold.measures.jaccard import Jaccard
from retold.measures.registry import BY_SHINGLES, METRICS, build_measure
from retold.measures.shingling import Shingle, parse_shingle
from retold.measures.sparse import Frequencies, SparseMeasure
from retold.runtime.arrays import Bools, Floats, Ids
from retold.runtime.errors import InputError, require_choice
from retold.runtime.progress import note
from retold.runtime.threads import run_blocks
from retold.tables.values import count_rows

_LONG_TEXT = 400
# Under these, an exact search costs little, or LSH needs too many bands to be worth it.
_LSH_FROM_SHINGLES = 200_000
_LSH_FROM_THRESHOLD = 0.5
_SCORE_BLOCK = 4096
# Links and entities hold digits too, but not figures.
_NOT_FIGURES = r"(?i)\b(?:https?://|www\.|pic\.twitter\.com/)\S+|&#x?[0-9a-f]+;"
_FIGURE = r"(?:\B[-−])?\d+(?:[.,]\d+)*"


@dataclass(frozen=True)
class Rules:
    """What makes two texts duplicates. The fields are the options of `dedupe`."""

    metric: str
    threshold: float
    shingle: str | None
    link: str
    protect: str | None
    exact: bool
    seed: int

    def __post_init__(self) -> None:
        require_choice("metric", self.metric, METRICS)
        require_choice("link", self.link, ("representative", "components"))
        if self.protect is not None:
            require_choice("protect", self.protect, ("numbers",))
        if not 0 < self.threshold <= 1:
            raise InputError(
                f"threshold must be above 0 and at most 1, such as 0.8, not {self.threshold}."
            )
        if self.shingle is not None:
            parse_shingle(self.shingle)
            if self.metric not in BY_SHINGLES:
                raise InputError(f"{self.metric} has no shingles. Choose jaccard or cosine.")

    @property
    def folded_shingle(self) -> Shingle:
        return parse_shingle(str(self.shingle))._replace(folded=True)

    def exactly(self) -> Rules:
        return replace(self, exact=True)

    @property
    def banded(self) -> bool:
        """Whether a large input is searched by LSH."""
        return self.metric == "jaccard" and not self.exact and self.threshold >= _LSH_FROM_THRESHOLD


class Duplicates(NamedTuple):
    """For each text: the one that stands for it, which may be itself, and its score with that."""

    leaders: Ids
    scores: Floats


def find_duplicates(texts: pl.Series, held_out: Bools, rules: Rules) -> Duplicates:
    """Texts come in order of preference. One that matches a held-out text is led by that."""
    rules = settle_rules(rules, long_excess(texts))
    return lead(matcher_for(texts, rules), held_out, rules.link)


def lead(matcher: Matcher, held_out: Bools, link: str) -> Duplicates:
    rows = np.arange(held_out.size, dtype=np.int32)
    overlaps = matcher.best_matches(rows[held_out], rows[~held_out])
    cluster = matcher.components if link == "components" else matcher.representatives
    leaders = cluster(rows[~held_out & (overlaps == NO_MATCH)])
    leaders = np.where(overlaps == NO_MATCH, leaders, overlaps)

    members, scores = rows[leaders != rows], np.ones(rows.size)

    def score(start: int, stop: int) -> None:
        block = members[start:stop]
        scores[block] = matcher.finder.measure.score(block, leaders[block])

    run_blocks(score, members.size, _SCORE_BLOCK)
    return Duplicates(leaders, scores)


def figures_of(texts: pl.Series) -> pl.Series:
    """Two texts agree here only if they hold the same figures in the same order."""
    return texts.str.replace_all(_NOT_FIGURES, " ").str.extract_all(_FIGURE).list.join(" ")


def long_excess(texts: pl.Series) -> int:
    """By how many characters the long texts outweigh the short ones."""
    lengths = texts.str.len_chars().to_numpy().astype(np.int64)
    return int(2 * lengths[lengths >= _LONG_TEXT].sum() - lengths.sum())


def settle_rules(rules: Rules, excess: int) -> Rules:
    """Choose a shingle. Any two long texts share most character 3-grams, so they get words."""
    comparing = f"Comparing by {rules.metric} at {rules.threshold:g} or more"
    if rules.metric in BY_SHINGLES:
        rules = replace(rules, shingle=rules.shingle or ("word:5" if excess > 0 else "char:3"))
        comparing += f", on {rules.folded_shingle} shingles"
    note(f"{comparing}.")
    return rules


def note_wordless(count: int) -> None:
    if count:
        note(f"Texts with nothing to compare, which match only their exact copies: {count:,}.")


def note_outcome(
    rows: int, duplicates: int, clusters: int, *, overlaps: int | None, blank: int
) -> None:
    if overlaps is not None:
        note(f"Rows that match a text of --against: {overlaps:,}.")
    if blank:
        note(f"Blank rows, each left as it is: {blank:,}.")
    note(
        f"Kept {rows - duplicates - (overlaps or 0):,} of {count_rows(rows)}. "
        f"Duplicates: {duplicates:,}. Clusters of two or more: {clusters:,}."
    )


def measure_for(texts: pl.Series, rules: Rules, frequencies: Frequencies | None = None) -> Measure:
    """The rules are settled."""
    if rules.metric == "cosine":
        return Cosine(texts, shingle=rules.folded_shingle, frequencies=frequencies)
    if rules.metric == "jaccard":
        return Jaccard(texts, shingle=rules.folded_shingle)
    return build_measure(rules.metric, texts)


def groups_for(texts: pl.Series, rules: Rules) -> Ids:
    if not rules.protect:
        return np.zeros(len(texts), np.int32)
    return figures_of(texts).rank("dense").to_numpy().astype(np.int32)


def matcher_for(texts: pl.Series, rules: Rules, frequencies: Frequencies | None = None) -> Matcher:
    groups = groups_for(texts, rules)
    if rules.metric not in BY_SHINGLES:
        finder = StringFinder(texts, partial(build_measure, rules.metric), rules.threshold)
        return Matcher(finder, groups)
    measure = measure_for(texts, rules, frequencies)
    assert isinstance(measure, SparseMeasure)
    note_wordless(int(np.count_nonzero(measure.sizes == 0)))
    if isinstance(measure, Jaccard) and rules.banded and measure.sizes.sum() >= _LSH_FROM_SHINGLES:
        return Matcher(LshFinder(measure, rules.threshold, groups, rules.seed), groups)
    return Matcher(PostingsFinder(measure, rules.threshold), groups)
