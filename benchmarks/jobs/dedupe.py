"""Near duplicates at Jaccard 0.8 of word 5-shingles, from a JSON Lines file to the result.

Each tool's pairs are judged against the true pairs of distinct texts under its own shingles.
The peers only lowercase and split at spaces, and their matches are estimates.
"""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from benchmarks.harness import Contender, Trial

THRESHOLD = 0.8
WIDTH = 5
PERMUTATIONS = 128
BANDS = 16

type Pairs = set[tuple[int, int]]


def read(path: Path) -> list[str]:
    return pl.read_ndjson(path)["text"].drop_nulls().unique(maintain_order=True).to_list()


def windows(text: str) -> Iterable[tuple[str, ...]]:
    words = text.lower().split()
    if len(words) < WIDTH:
        return [tuple(words)]
    return zip(*(words[start:] for start in range(WIDTH)), strict=False)


def shingles(text: str) -> Iterable[str]:
    return map(" ".join, windows(text))


def hashed_shingles(texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Python's own hash of each window, which is quicker than making a string of it."""
    rows = [np.fromiter(map(hash, windows(text)), np.int64) for text in texts]
    offsets = np.cumsum([0, *map(len, rows)])
    return offsets.astype(np.uint64), np.concatenate(rows).view(np.uint64)


def true_pairs(offsets: np.ndarray, hashes: np.ndarray) -> Pairs:
    """Every pair (later, earlier) at the threshold, by a plain sparse product."""
    features = np.unique(hashes, return_inverse=True)[1]
    sets = csr_array((np.ones(features.size, np.int32), features, offsets.astype(np.int64)))
    sets.sum_duplicates()
    sets.data[:] = 1
    sizes, transposed, pairs = np.diff(sets.indptr), sets.T.tocsr(), set()
    for start in range(0, sizes.size, 1000):
        shared = (sets[start : start + 1000] @ transposed).tocoo()
        a, b = shared.row + start, shared.col
        true = (a > b) & (shared.data / (sizes[a] + sizes[b] - shared.data) >= THRESHOLD)
        pairs.update(zip(a[true].tolist(), b[true].tolist(), strict=True))
    return pairs


def judge(found: Pairs, true: Pairs) -> str:
    recall = len(found & true) / max(len(true), 1)
    return f"{recall:.4f} of {len(true):,} true pairs, {len(found - true):,} under the threshold"


def ours(path: Path, threads: int) -> Trial:
    import retold
    from retold.knn.lsh import lsh_pairs
    from retold.knn.search import Search, join_edges
    from retold.measures.jaccard import Jaccard

    def quality(result: object) -> str:
        texts = pl.Series(read(path))
        measure = Jaccard(texts, shingle=f"word:{WIDTH}")
        a, b, scores = join_edges(list(lsh_pairs(Search(texts, measure), THRESHOLD)))
        found = set(zip(a[scores >= THRESHOLD], b[scores >= THRESHOLD], strict=True))
        return judge(found, true_pairs(*measure.shingle.hashes(texts)))

    run = partial(retold.dedupe, path, shingle=f"word:{WIDTH}", threads=threads)
    run()
    return Trial(run, quality)


def rensa_pairs(texts: list[str]) -> Pairs:
    from rensa import RMinHash, RMinHashLSH

    sketches = RMinHash.from_token_sets(map(shingles, texts), PERMUTATIONS, 1)
    index = RMinHashLSH(THRESHOLD, PERMUTATIONS, BANDS)
    index.insert_many(sketches)
    return {
        (a, b)
        for a, found in enumerate(index.query_all(sketches))
        for b in found
        if b < a and sketches[a].jaccard(sketches[b]) >= THRESHOLD
    }


def datasketch_pairs(texts: list[str]) -> Pairs:
    from datasketch import MinHash, MinHashLSH

    sets = (list(map(str.encode, shingles(text))) for text in texts)
    sketches = MinHash.bulk(sets, num_perm=PERMUTATIONS)
    index = MinHashLSH(num_perm=PERMUTATIONS, params=(BANDS, PERMUTATIONS // BANDS))
    pairs = set()
    for a, sketch in enumerate(sketches):
        pairs |= {(a, b) for b in index.query(sketch) if sketch.jaccard(sketches[b]) >= THRESHOLD}
        index.insert(a, sketch, check_duplication=False)
    return pairs


def peer(find: Callable[[list[str]], Pairs], path: Path, threads: int) -> Trial:
    find(["a text to load the library"])
    return Trial(
        lambda: find(read(path)),
        lambda found: judge(found, true_pairs(*hashed_shingles(read(path)))),
    )


def rensa_flags(path: Path, threads: int) -> Trial:
    """Its quickest way, which flags the rows that have a candidate and names no pairs."""
    from rensa import RMinHash, RMinHashLSH

    def run() -> list[bool]:
        offsets, hashes = hashed_shingles(read(path))
        matrix = RMinHash.digest_matrix_from_flat_token_hashes_rho(hashes, offsets, PERMUTATIONS, 1)
        index = RMinHashLSH(THRESHOLD, PERMUTATIONS, 8)
        return index.query_duplicate_flags_matrix_one_shot(matrix)

    def quality(flags: list[bool]) -> str:
        true = {row for pair in true_pairs(*hashed_shingles(read(path))) for row in pair}
        flagged = set(np.flatnonzero(flags).tolist())
        share = len(flagged & true) / max(len(true), 1)
        return f"flags {share:.4f} of the rows in true pairs, and {len(flagged - true):,} others"

    return Trial(run, quality)


def contenders(path: Path) -> list[Contender]:
    return [
        Contender("dedupe", "retold", partial(ours, path)),
        Contender("dedupe", "rensa", partial(peer, rensa_pairs, path)),
        Contender("dedupe", "rensa, rho flags of hashed shingles", partial(rensa_flags, path)),
        Contender("dedupe", "datasketch", partial(peer, datasketch_pairs, path)),
    ]
