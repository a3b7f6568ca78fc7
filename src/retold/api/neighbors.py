"""retold.neighbors: what is most like each text."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

import numpy as np
import polars as pl

from retold.api.engines import on_spark
from retold.api.neighbor_graph import Neighbors, Report, SparkNeighbors
from retold.api.others import read_other
from retold.knn.copies import Copies, collapse
from retold.knn.methods import METHODS, Method
from retold.knn.nnctph import Hashing
from retold.knn.search import Edges
from retold.knn.table_search import MOST_ROWS, TableSearch, note_unserved, warn_blank
from retold.measures.registry import BY_SHINGLES, Metric, build_measure
from retold.runtime.arguments import checked
from retold.runtime.errors import InputError, require_choice, require_range
from retold.runtime.memory import require_memory
from retold.runtime.progress import warn
from retold.runtime.threads import use_threads
from retold.tables.documents import Columns, Documents, read_documents
from retold.tables.read import Source
from retold.text.normalize import Cleaning

_DEFAULT = Method()
_BYTES_PER_ROW = 32


@checked
def neighbors(
    data: Source,
    *,
    against: Source | None = None,
    against_text: str | None = None,
    against_id: str | None = None,
    k: int | Literal["all"] = 10,
    metric: Metric = "jaro-winkler",
    min_score: float | None = None,
    method: str = "auto",
    recall: float = _DEFAULT.recall,
    distinct: bool = False,
    with_text: bool = False,
    normalize: bool = False,
    strip_tags: bool = False,
    mask_numbers: bool = False,
    shingle: str | None = None,
    costs: Sequence[int] | None = None,
    width: int = _DEFAULT.width,
    stages: int = _DEFAULT.hashing.stages,
    hash_length: int = _DEFAULT.hashing.hash_length,
    letters: int = _DEFAULT.hashing.letters,
    lsh_threshold: float | None = None,
    max_rows: int = MOST_ROWS,
    text: str | None = None,
    id: str | None = None,
    time: str | None = None,
    source: str | None = None,
    where: str | None = None,
    date_order: str | None = None,
    html: bool = False,
    threads: int | None = None,
    seed: int = 0,
    engine: str = "local",
    master: str | None = None,
) -> Neighbors | SparkNeighbors:
    """Find each row's k most similar rows, in the same table or in `against`.

    With k="all", find every pair that scores at least min_score. The result's table has the
    columns id, neighbor, score and rank. The manual describes each option.
    """
    if lsh_threshold is None:
        lsh_threshold = _DEFAULT.lsh_threshold
        if min_score and metric in BY_SHINGLES:
            lsh_threshold = max(min_score, 0.01)
    chosen = Method(method, recall, width, Hashing(stages, hash_length, letters), lsh_threshold)
    check_request(k, min_score, chosen, seed)
    columns = Columns(text, id, time, source, where, date_order, html)
    cleaning = Cleaning(normalize, strip_tags, mask_numbers)
    measure = partial(build_measure, metric, shingle=shingle, costs=costs)
    own = Columns(against_text, against_id)
    if on_spark(engine, master, data):
        from retold.spark.jobs.neighbors import find_neighbors
        from retold.spark.near.inputs import reading
        from retold.spark.near.nearest import Finding

        most = None if k == "all" else int(k)
        finding = Finding(measure, most, min_score or 0.0, chosen, seed, against is None, max_rows)
        with use_threads(threads), reading(master, [(data, columns), (against, own)]) as inputs:
            frame, distinct_count, computed, pairs, mean, measured = find_neighbors(
                inputs.corpora(), finding, metric, cleaning, distinct=distinct, with_text=with_text
            )
        if mean is None:
            warn(f"No neighbours. {_why_none(pairs, min_score, method)}")
        name = Report.name(method, measured)
        report = Report(name, distinct_count, computed, computed / max(pairs, 1), mean, measured)
        return SparkNeighbors(frame, report)
    with use_threads(threads):
        queries = read_documents(data, columns)
        targets = read_other(against, own, queries, columns)
        sides = [distinct_texts(side, cleaning) for side in (queries, targets) if side is not None]
        searched = [side.firsts_only() for side in sides] if distinct else sides
        if k != "all" and not min_score and method in ("auto", "exact"):
            _require_room(searched, int(k))
        job = TableSearch.of(searched, measure, seed, max_rows)
        if k == "all":
            edges, measured = job.all_above(min_score or 0.0, chosen)
        else:
            edges, measured = job.nearest(int(k), min_score or 0.0, chosen)

        table = _table(edges, queries, targets or queries, with_text)
        if distinct:
            table = table.with_columns(
                count=sides[0].counts[sides[0].of_row[edges.a]],
                neighbor_count=sides[-1].counts[sides[-1].of_row[edges.b]],
            )
        if table.is_empty():
            warn(f"No neighbours. {_why_none(job.search.pairs, min_score, method)}")
        else:
            note_unserved(int((table["rank"] == 1).sum()), int(searched[0].counts.sum()))
        report = Report.of(job.search, method, edges, measured)
        return Neighbors(table, report, edges, queries, targets)


def check_request(k: int | str, min_score: float | None, method: Method, seed: int) -> None:
    require_choice("method", method.name, METHODS)
    require_range("recall", method.recall, 0, 1)
    require_range("min-score", min_score or 0, 0, 1)
    require_range("seed", seed, 0, 2**32)
    require_range("width", method.width, 1, 1000)
    require_range("lsh-threshold", method.lsh_threshold, 0.01, 1)
    if k != "all":
        if not isinstance(k, int | np.integer) or k < 1:
            raise InputError(f"k must be a whole number from 1 up, or 'all', not {k!r}.")
    elif min_score is None:
        raise InputError("-k all needs --min-score, such as 0.9, to say which pairs to list.")
    elif method.name in ("nndescent", "nnctph"):
        raise InputError(f"{method.name} finds the k nearest only. For -k all, use auto or lsh.")


def distinct_texts(documents: Documents, cleaning: Cleaning) -> Copies:
    copies = collapse(cleaning.apply(documents.texts))
    warn_blank(int(np.count_nonzero(copies.of_row < 0)))
    return copies


def _require_room(sides: list[Copies], k: int) -> None:
    queries, targets = int(sides[0].counts.sum()), int(sides[-1].counts.sum())
    rows = queries * min(k, targets - 1)
    way_out = "Give a smaller -k, or collapse exact copies with --distinct."
    require_memory(_BYTES_PER_ROW * rows, f"A result of {rows:,} rows", way_out)


def _why_none(pairs: int, min_score: float | None, method: str) -> str:
    if not pairs:
        return "There are no two texts to compare."
    if method in ("auto", "exact"):
        return f"No pair was found at {min_score or 0:g} or more. Lower --min-score."
    return f"{method} looks at only some of the pairs. Try --method auto."


def _table(edges: Edges, queries: Documents, targets: Documents, with_text: bool) -> pl.DataFrame:
    a, b = pl.Series(edges.a), pl.Series(edges.b)
    firsts = np.searchsorted(edges.a, np.arange(len(queries), dtype=np.int32)).astype(np.int32)
    rank = np.arange(1, len(a) + 1, dtype=np.int32)
    rank -= firsts[edges.a]
    columns = {
        "id": queries.ids[a],
        "neighbor": targets.ids[b],
        "score": edges.scores,
        "rank": rank,
    }
    if with_text:
        columns |= {"text": queries.texts[a], "neighbor_text": targets.texts[b]}
    return pl.DataFrame(columns)
