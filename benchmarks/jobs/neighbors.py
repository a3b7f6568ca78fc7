"""Each distinct line's 10 nearest, and all pairs at 0.9 or more, beside RapidFuzz's Matcher."""

from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import Contender, Trial
from benchmarks.strings import distinct_texts, sample

K = 10
CUTOFF = 0.9
# RapidFuzz scores every ordered pair also when it searches a list against itself, so its time for
# a sample of the rows scales to the whole. These are the pairs in that sample.
PEER_PAIRS = 60_000_000


def matcher(texts: pl.Series, metric: str):
    from rapidfuzz import distance, process

    scorer = distance.JaroWinkler if metric == "jaro-winkler" else distance.Levenshtein
    return process.Matcher(texts.to_list(), scorer=scorer.normalized_similarity)


def peer_rows(texts: pl.Series) -> np.ndarray:
    return sample(texts, max(PEER_PAIRS // len(texts), 200))


def true_scores(texts: pl.Series, metric: str, rows: np.ndarray, threads: int) -> np.ndarray:
    scores = matcher(texts, metric).all(texts[rows].to_list(), workers=threads)
    scores[np.arange(len(rows)), rows] = -1
    return scores


def ours(path: Path, metric: str, options: dict, threads: int) -> Trial:
    import retold

    texts = distinct_texts(path)
    run = partial(retold.neighbors, metric=metric, threads=threads, **options)
    run(texts[:8000])

    def quality(result) -> str:
        rows = peer_rows(texts)
        scores = true_scores(texts, metric, rows, threads)
        found = result.table.join(pl.DataFrame({"id": rows}).with_row_index(), on="id")
        truth = scores[found["index"], found["neighbor"]]
        assert np.allclose(truth, found["score"], atol=1e-6)
        if options["k"] == "all":
            return f"{found.height:,} of {np.count_nonzero(scores >= CUTOFF - 1e-7):,} pairs"
        kth = np.array([np.partition(row, -K)[-K] for row in scores])
        right = np.count_nonzero(truth >= kth[found["index"]] - 1e-7)
        return f"recall {right / (K * len(rows)):.3f} (says {result.report.recall.value:.3f})"

    return Trial(lambda: run(texts), quality)


def peer(path: Path, metric: str, within: bool, threads: int) -> Trial:
    texts = distinct_texts(path)
    index, queries = matcher(texts, metric), texts[peer_rows(texts)].to_list()
    search = partial(index.within, score_cutoff=CUTOFF) if within else partial(index.topk, k=K + 1)
    return Trial(
        lambda: search(queries, workers=threads), lambda _: "exact", len(queries) / len(texts)
    )


def contenders(path: Path) -> list[Contender]:
    listed = []
    for metric in ("jaro-winkler", "levenshtein"):
        for method in ("auto", "exact"):
            group, options = f"{metric} {method}", {"k": K, "method": method}
            listed.append(Contender(group, "retold", partial(ours, path, metric, options)))
            listed.append(Contender(group, "RapidFuzz topk", partial(peer, path, metric, False)))
    group, options = "all pairs", {"k": "all", "min_score": CUTOFF}
    listed.append(Contender(group, "retold", partial(ours, path, "levenshtein", options)))
    listed.append(Contender(group, "RapidFuzz within", partial(peer, path, "levenshtein", True)))
    return listed
