"""From a list of distinct texts to the representative of each."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from retold.knn.clusters import NO_MATCH, Matcher
from retold.knn.finders import Finder, LshFinder, PostingsFinder, StringFinder
from retold.measures.cosine import Cosine
from retold.measures.jaccard import Jaccard
from retold.measures.registry import METRICS, build_measure
from retold.measures.shingling import Shingle, parse_shingle
from retold.runtime.arrays import Bools, Floats, Ids
from retold.runtime.errors import InputError, require_choice
from retold.runtime.progress import note
from retold.runtime.threads import run_blocks

_SPARSE = ("jaccard", "cosine")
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
            if self.metric not in _SPARSE:
                raise InputError(f"{self.metric} has no shingles. Choose jaccard or cosine.")


class Duplicates(NamedTuple):
    """For each text: the one that stands for it, which may be itself, and its score with that."""

    leaders: Ids
    scores: Floats


def find_duplicates(texts: pl.Series, held_out: Bools, rules: Rules) -> Duplicates:
    """Texts come in order of preference. One that matches a held-out text is led by that."""
    groups = _figures(texts) if rules.protect else np.zeros(len(texts), np.int32)
    matcher = Matcher(_finder(texts, groups, rules), groups)
    rows = np.arange(len(texts), dtype=np.int32)
    overlaps = matcher.best_matches(rows[held_out], rows[~held_out])
    cluster = matcher.components if rules.link == "components" else matcher.representatives
    leaders = cluster(rows[~held_out & (overlaps == NO_MATCH)])
    leaders = np.where(overlaps == NO_MATCH, leaders, overlaps)

    members, scores = rows[leaders != rows], np.ones(rows.size)

    def score(start: int, stop: int) -> None:
        block = members[start:stop]
        scores[block] = matcher.finder.measure.score(block, leaders[block])

    run_blocks(score, members.size, _SCORE_BLOCK)
    return Duplicates(leaders, scores)


def _figures(texts: pl.Series) -> Ids:
    """Number the texts so that two agree only if they hold the same figures in the same order."""
    figures = texts.str.replace_all(_NOT_FIGURES, " ").str.extract_all(_FIGURE).list.join(" ")
    return figures.rank("dense").to_numpy().astype(np.int32)


def _usual_shingle(texts: pl.Series) -> str:
    """Long texts outweigh short ones, since any two of them share most character 3-grams."""
    lengths = texts.str.len_chars().to_numpy().astype(np.int64)
    return "word:5" if 2 * lengths[lengths >= _LONG_TEXT].sum() > lengths.sum() else "char:3"


def _finder(texts: pl.Series, groups: Ids, rules: Rules) -> Finder:
    comparing = f"Comparing by {rules.metric} at {rules.threshold:g} or more"
    if rules.metric not in _SPARSE:
        note(f"{comparing}.")
        return StringFinder(texts, partial(build_measure, rules.metric), rules.threshold)

    unit, width, _ = parse_shingle(rules.shingle or _usual_shingle(texts))
    shingle = Shingle(unit, width, folded=True)
    note(f"{comparing}, on {shingle} shingles.")
    measure = (Jaccard if rules.metric == "jaccard" else Cosine)(texts, shingle=shingle)
    if wordless := np.count_nonzero(measure.sizes == 0):
        note(f"Texts with nothing to compare, which match only their exact copies: {wordless:,}.")
    if (
        isinstance(measure, Jaccard)
        and not rules.exact
        and rules.threshold >= _LSH_FROM_THRESHOLD
        and measure.sizes.sum() >= _LSH_FROM_SHINGLES
    ):
        return LshFinder(measure, rules.threshold, groups, rules.seed)
    return PostingsFinder(measure, rules.threshold)
