"""Search a study's documents or memes."""

from collections.abc import Sequence
from dataclasses import replace
from threading import Lock
from weakref import WeakKeyDictionary

import polars as pl

from retold.api.study import Study, StudyOrPath, opened
from retold.evaluation.inputs import check_gold
from retold.evaluation.judgements import Judged, read_judged
from retold.evaluation.ranking import Trial, losses_of, weighted_majority
from retold.index.finder import Finder
from retold.index.request import Request, Weights
from retold.index.syntax import as_plain_words
from retold.runtime.arguments import checked
from retold.runtime.errors import InputError, require_choice
from retold.runtime.progress import note
from retold.study.indexes import open_finder
from retold.tables.read import Source
from retold.tables.values import as_names

_LEARNED_FROM_HITS = 10

_opening = {"documents": Lock(), "memes": Lock()}
_finders: WeakKeyDictionary[Study, dict[str, Finder]] = WeakKeyDictionary()


def open_index(study: Study, kind: str = "documents") -> Finder:
    """Give the study's index of documents or memes, which is built on first use."""
    require_choice("kind", kind, _opening)
    finders = _finders.setdefault(study, {})
    with _opening[kind]:
        if kind not in finders:
            finders[kind] = open_finder(study._snapshot, kind)
    return finders[kind]


def open_trial(study: Study, judged: Sequence[Judged] | None, request: Request) -> Trial:
    """Get ready to run judged queries, and check any that are given against the study's ids."""
    ids = as_names(study.read("documents", "id")["id"])
    if judged:
        check_gold(pl.Series([name for one in judged for name in one.grades]), ids)
    return Trial(open_index(study), ids, request)


def _learn_weights(study: Study, judged: Sequence[Judged], request: Request) -> Weights:
    trial = open_trial(study, judged, replace(request, limit=_LEARNED_FROM_HITS, offset=0))
    weights = weighted_majority(losses_of(trial.score_each(judged)))
    note(f"Learned --weights {','.join(f'{weight:.3f}' for weight in weights)} (text,links,flow).")
    return weights


@checked
def search(
    study: StudyOrPath,
    query: str,
    *,
    memes: bool = False,
    limit: int | None = 20,
    offset: int = 0,
    all_words: bool = False,
    order: str = "score",
    scoring: str = "bm25",
    rank: str | None = None,
    weights: Sequence[float] | None = None,
    judged: Source | None = None,
    queries: Source | None = None,
    plain: bool = False,
) -> pl.DataFrame:
    """Find a study's documents, or its memes, with a query in Lucene's syntax.

    `rank` is "text", "links", "flow" (the default) or "mix". The mix takes `weights` for those
    three, or learns them from the judgements in `judged`, whose texts may be in `queries`.
    `plain` reads queries as mere words. With `limit=None`, every hit is given.
    """
    mixed = weights is not None or judged is not None
    if mixed and (rank not in (None, "mix") or (weights is not None and judged is not None)):
        raise InputError("Give --weights or --judged, not both, and only with --rank mix.")
    if queries is not None and judged is None:
        raise InputError("--queries holds the texts of judged queries. Give --judged too.")
    request = Request(
        as_plain_words(query) if plain else query,
        rank=rank or ("mix" if mixed else "flow"),
        weights=Weights() if weights is None else Weights.from_shares(weights),
        scoring=scoring,
        order=order,
        all_words=all_words,
        limit=limit,
        offset=offset,
    )
    study = opened(study)
    if judged is not None:
        learned = _learn_weights(study, read_judged(judged, queries, plain=plain), request)
        request = replace(request, weights=learned)
    return open_index(study, "memes" if memes else "documents").search(request).table
