"""Compare the rankings of search on judged queries."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from retold.api.search import open_trial
from retold.api.study import Study, StudyOrPath, opened
from retold.api.trace import trace
from retold.evaluation.judgements import Judged, read_judged
from retold.evaluation.planted import plant_news
from retold.evaluation.planted_queries import planted_queries, with_links
from retold.evaluation.ranking import RankingScores, losses_of, weighted_majority
from retold.index.request import Request
from retold.runtime.arguments import checked
from retold.runtime.arrays import Floats
from retold.runtime.errors import InputError, require_range
from retold.runtime.progress import Reporter, reporter
from retold.runtime.threads import use_threads
from retold.tables.read import Source

_FLOW_KINDS: dict[str, dict[str, Any]] = {
    "shingles ungrouped": {"memes": "shingles", "flow": "pairs"},
    "shingles grouped": {"memes": "shingles", "flow": "all"},
    "sentences grouped": {"memes": "sentences", "flow": "all"},
}


def _retraced(study: Study, scratch: Path) -> dict[str, Study]:
    documents = study.documents.drop("time_precision")
    kept = {name: study.options[name] for name in ("shingle", "min_words", "ignore")}
    kept["across"] = study.options["across"] or ""
    with reporter.set(Reporter()):  # The notes of the first trace need no repeating.
        return {
            name: trace(documents, scratch / name, **kept, **options)
            for name, options in _FLOW_KINDS.items()
        }


def _compare(
    study: Study, others: dict[str, Study], judged: list[Judged], request: Request
) -> Iterator[tuple[str, Floats, float | None]]:
    trial = open_trial(study, judged, request)
    scores = trial.score_each(judged)
    losses = losses_of(scores)
    for rank, weight in weighted_majority(losses)._asdict().items():
        yield rank, scores[rank], weight
    yield "mix", trial.score_mix(judged, losses), None
    for name, other in others.items():
        yield name, open_trial(other, None, request).score(judged, "flow"), None


@checked
def evaluate_ranking(
    data: StudyOrPath | None = None,
    gold: Source | None = None,
    *,
    queries: Source | None = None,
    plain: bool = False,
    k: int = 10,
    scoring: str = "bm25",
    all_words: bool = False,
    retrace: bool = True,
    seed: int = 0,
    threads: int | None = None,
) -> pl.DataFrame:
    """Give each ranking's mean scores on the first k hits, and its learned weight in the mix.

    `data` is a study and `gold` its judgements. With neither, the planted corpus is used.
    `retrace` traces the study's documents again, in a temporary folder, for each kind of flow.
    """
    require_range("k", k, 1)
    request = Request(scoring=scoring, all_words=all_words, limit=k)
    if (data is None) != (gold is None) or (gold is None and queries is not None):
        raise InputError("Give a study and its judgements, or nothing to use the planted corpus.")
    with use_threads(threads), TemporaryDirectory() as scratch:
        if data is None or gold is None:
            news = plant_news(seed=seed)
            study = trace(with_links(news, seed), Path(scratch) / "planted")
            sets = planted_queries(news)
        else:
            study = opened(data)
            sets = {"judged": read_judged(gold, queries, plain=plain)}
        others = _retraced(study, Path(scratch)) if retrace else {}
        rows = [
            (name, len(judged), rank, *scores.mean(axis=0).tolist(), weight)
            for name, judged in sets.items()
            for rank, scores, weight in _compare(study, others, judged, request)
        ]
    columns = ["asked_by", "queries", "ranking", *RankingScores._fields, "weight"]
    return pl.DataFrame(rows, columns, orient="row")
