"""The 10 nearest neighbours of each distinct line, by TF-IDF cosine of character 3-grams."""

from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import Contender, Trial
from benchmarks.strings import distinct_texts, sample

K = 10
JUDGED_ROWS = 2000
PEER_ROWS = 10_000


def vectorize(texts: pl.Series):
    from sklearn.feature_extraction.text import TfidfVectorizer

    # Its own analyser would fold case and spacing, which retold leaves to --normalize.
    def grams(text: str) -> list[str]:
        return [text[at : at + 3] for at in range(max(len(text) - 2, 1))]

    return TfidfVectorizer(analyzer=grams, dtype=np.float32).fit_transform(texts.to_list())


def ours(path: Path, method: str, threads: int) -> Trial:
    import retold

    texts = distinct_texts(path)
    run = partial(retold.neighbors, k=K, metric="cosine", method=method, threads=threads)
    run(texts[:20_000])

    def quality(result) -> str:
        vectors, rows = vectorize(texts), sample(texts, JUDGED_ROWS)
        transposed = vectors.T.tocsr()
        kth = [
            np.partition((vectors[row] @ transposed).toarray()[0], -K - 1)[-K - 1] for row in rows
        ]
        found = result.table.join(pl.DataFrame({"id": rows, "kth": kth}), on="id")
        right = found.filter(pl.col("score") >= pl.col("kth") - 1e-5).height
        return f"recall {right / (K * rows.size):.3f}"

    return Trial(lambda: run(texts), quality)


def peer(path: Path, threads: int) -> Trial:
    """Only the product is timed, not the making of the vectors."""
    from sparse_dot_topn import sp_matmul_topn

    texts = distinct_texts(path)
    vectors, rows = vectorize(texts), sample(texts, PEER_ROWS)
    run = partial(sp_matmul_topn, vectors[rows], vectors.T.tocsr(), K + 1, n_threads=threads)
    return Trial(run, lambda result: "exact", rows.size / len(texts))


def contenders(path: Path) -> list[Contender]:
    return [
        Contender("cosine", "retold auto", partial(ours, path, "auto")),
        Contender("cosine", "retold exact", partial(ours, path, "exact")),
        Contender("cosine", "sparse_dot_topn", partial(peer, path)),
    ]
