"""The measures by name."""

from collections.abc import Callable, Sequence

import polars as pl

from retold.measures.base import Measure
from retold.measures.cosine import Cosine
from retold.measures.function import FunctionMeasure
from retold.measures.hamming import Hamming
from retold.measures.jaccard import Jaccard
from retold.measures.jaro_winkler import JaroWinkler
from retold.measures.levenshtein import Levenshtein
from retold.measures.sparse import Frequencies
from retold.measures.weighted_levenshtein import WeightedLevenshtein
from retold.runtime.errors import InputError, require_choice
from retold.runtime.limits import LONGEST_ALIGNED

type Metric = str | Callable[[str, str], float]

METRICS: dict[str, Callable[..., Measure]] = {
    "jaro-winkler": JaroWinkler,
    "levenshtein": Levenshtein,
    "weighted-levenshtein": WeightedLevenshtein,
    "hamming": Hamming,
    "jaccard": Jaccard,
    "cosine": Cosine,
}
BY_SHINGLES = ("jaccard", "cosine")
_QUADRATIC = ("jaro-winkler", "levenshtein", "weighted-levenshtein")


def _check_lengths(texts: pl.Series, metric: str) -> None:
    lengths = texts.filter(texts.str.len_bytes() > LONGEST_ALIGNED).str.len_chars()
    if (longest := max(lengths, default=0)) > LONGEST_ALIGNED:
        raise InputError(
            f"One text has {longest:,} characters, and {metric} takes up to {LONGEST_ALIGNED:,}, "
            "as its work grows with the square of the length. Use --metric jaccard or cosine."
        )


def build_measure(
    metric: Metric,
    texts: pl.Series,
    *,
    shingle: str | None = None,
    costs: Sequence[int] | None = None,
    frequencies: Frequencies | None = None,
) -> Measure:
    """The measure over texts, of which there is at least one, and none is empty."""
    if callable(metric):
        return FunctionMeasure(texts, metric)
    require_choice("metric", metric, METRICS)
    if costs is not None and metric != "weighted-levenshtein":
        raise InputError(f"costs are for the weighted-levenshtein metric, not for {metric}.")
    if shingle is not None and metric not in BY_SHINGLES:
        raise InputError(f"shingle is for the jaccard and cosine metrics, not for {metric}.")
    if metric in _QUADRATIC:
        _check_lengths(texts, metric)
    given = {"costs": costs, "shingle": shingle, "frequencies": frequencies}
    options = {name: value for name, value in given.items() if value is not None}
    return METRICS[metric](texts, **options)
