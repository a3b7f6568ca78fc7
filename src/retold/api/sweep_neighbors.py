"""Time the neighbour methods, and score their recall."""

import os
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from retold.api.neighbors import check_request, distinct_texts
from retold.evaluation.recall_chart import CHART_FORMATS, write_chart
from retold.evaluation.sweep import score_methods, settings
from retold.knn.methods import METHODS, Method
from retold.knn.nnctph import Hashing
from retold.knn.search import Search
from retold.measures.registry import Metric, build_measure
from retold.runtime.arguments import checked
from retold.runtime.errors import require_choice, require_range
from retold.runtime.threads import use_threads
from retold.tables.destination import check_place
from retold.tables.documents import Columns, read_documents, require_texts
from retold.tables.read import Source
from retold.text.normalize import Cleaning

_DEFAULT = Method()


@checked
def sweep_neighbors(
    data: Source,
    *,
    k: int = 10,
    metric: Metric = "jaro-winkler",
    method: str | None = None,
    sweep: bool = False,
    chart: str | os.PathLike[str] | None = None,
    recall: float = _DEFAULT.recall,
    normalize: bool = False,
    strip_tags: bool = False,
    mask_numbers: bool = False,
    shingle: str | None = None,
    costs: Sequence[int] | None = None,
    width: int = _DEFAULT.width,
    stages: int = _DEFAULT.hashing.stages,
    hash_length: int = _DEFAULT.hashing.hash_length,
    letters: int = _DEFAULT.hashing.letters,
    lsh_threshold: float = _DEFAULT.lsh_threshold,
    text: str | None = None,
    where: str | None = None,
    date_order: str | None = None,
    html: bool = False,
    threads: int | None = None,
    seed: int = 0,
) -> pl.DataFrame:
    """Time and score one method, or all approximate ones, on the distinct texts.

    With sweep, each method runs at several settings of its own in place of those given.
    """
    names = [name for name in METHODS if name != "exact"] if method is None else [method]
    hashing = Hashing(stages, hash_length, letters)
    given = [Method(name, recall, width, hashing, lsh_threshold) for name in names]
    check_request(k, None, given[0], seed)
    require_range("k", k, 1, 1000)
    if chart is not None:
        require_choice("chart format", Path(chart).suffix.lower(), CHART_FORMATS)
        check_place(chart, [data])
    with use_threads(threads):
        documents = read_documents(
            data, Columns(text=text, id="", where=where, date_order=date_order, html=html)
        )
        texts = distinct_texts(documents, Cleaning(normalize, strip_tags, mask_numbers)).distinct
        require_texts(documents.text_column, len(texts))
        search = Search(texts, build_measure(metric, texts, shingle=shingle, costs=costs), 0, seed)
        methods = [each for name in names for each in settings(name)] if sweep else given
        table = score_methods(search, k, methods)
    if chart is not None:
        write_chart(table, Path(chart))
    return table
