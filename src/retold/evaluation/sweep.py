"""Measure the neighbour methods' recall against their time."""

import time
from collections.abc import Sequence

import numpy as np
import polars as pl

from retold.graphs.components import components
from retold.knn.exact import exact_answers
from retold.knn.graph import Graph
from retold.knn.methods import Method, nearest
from retold.knn.nnctph import Hashing
from retold.knn.recall import sample_rows
from retold.knn.search import Search

_SAMPLE, _PURPOSE = 1000, 3
_WARM_UP_ROWS = 8000


def settings(name: str) -> list[Method]:
    """A method's parameters, from quick to thorough."""
    match name:
        case "auto":
            return [Method(name, recall=recall) for recall in (0.5, 0.8, 0.9, 0.95, 0.98)]
        case "nndescent":
            return [Method(name, width=width) for width in (10, 15, 20, 30)]
        case "nnctph":
            shapes = ((2, 4), (2, 3), (3, 2), (6, 3), (6, 2))
            return [Method(name, hashing=Hashing(stages, length)) for stages, length in shapes]
        case "lsh":
            return [Method(name, lsh_threshold=least) for least in (0.7, 0.5, 0.3, 0.2)]
    return [Method(name)]


def _describe(method: Method) -> str:
    stages, length, letters = method.hashing
    return {
        "auto": f"--recall {method.recall}",
        "nndescent": f"--width {method.width}",
        "nnctph": f"--stages {stages} --hash-length {length} --letters {letters}",
        "lsh": f"--lsh-threshold {method.lsh_threshold}",
    }.get(method.name, "")


def score_methods(search: Search, k: int, methods: Sequence[Method]) -> pl.DataFrame:
    """A row for each method. All are scored on one sample, which none of them has drawn."""
    texts, answers, rows = len(search.texts), None, []
    # On the first few rows, each method loads or compiles its kernels off the clock.
    for method in {method.name: method for method in methods}.values():
        few = search.texts[:_WARM_UP_ROWS]
        warm_up = Search(few, search.measure)
        nearest(warm_up, Graph(warm_up, k), method)
    for method in methods:
        trial = Search(search.texts, search.measure, seed=search.seed)
        start = time.perf_counter()
        graph = Graph(trial, k)
        nearest(trial, graph, method)
        seconds = time.perf_counter() - start
        answers = answers or exact_answers(search, graph, sample_rows(search, _SAMPLE, _PURPOSE))[0]
        recall, edges = answers.recall(answers.found(graph)), graph.edges()
        whole = len(answers.rows) == texts  # Nothing was left to chance.
        rows.append(
            {
                "method": method.name,
                "options": _describe(method),
                "seconds": seconds,
                "recall": recall.value,
                "recall_low": recall.value if whole else recall.low,
                "recall_high": recall.value if whole else recall.high,
                "similarities": trial.computed,
                "scan_rate": trial.computed / max(trial.pairs, 1),
                "mean_similarity": edges.scores.mean() if edges.scores.size else None,
                "components": np.unique(components(edges.a, edges.b, texts)).size,
            }
        )
    return pl.DataFrame(rows, schema_overrides={"mean_similarity": pl.Float64})
