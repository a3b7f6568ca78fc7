"""Score rankings against judged queries, and learn how to mix them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from retold.evaluation.judgements import Judged
from retold.index.finder import Finder
from retold.index.request import Request, Weights
from retold.index.syntax import QueryError
from retold.runtime.arrays import Floats
from retold.runtime.errors import InputError
from retold.runtime.threads import run_tasks


class RankingScores(NamedTuple):
    precision: float
    recall: float
    mrr: float
    ndcg: float
    best_first: float  # Whether no document has a higher grade than the first hit.


def _discounted(grades: Sequence[float]) -> float:
    return float(np.sum(grades / np.log2(np.arange(len(grades)) + 2)))


def score_hits(hits: Sequence[str], grades: dict[str, float], k: int) -> RankingScores:
    """Score the first k hits. A document that nobody judged is not relevant."""
    found = [grades.get(hit, 0.0) for hit in hits[:k]]
    places = [place for place, grade in enumerate(found, 1) if grade]
    ideal = sorted(grades.values(), reverse=True)[:k]
    return RankingScores(
        precision=len(places) / k,
        recall=len(places) / len(grades),
        mrr=1 / places[0] if places else 0.0,
        ndcg=_discounted(found) / _discounted(ideal),
        best_first=float(found[:1] == ideal[:1]),
    )


def weighted_majority(losses: Floats) -> Weights:
    """Each query shrinks each ranking's weight by its loss there, from 0 to 1.

    The rate is the one that bounds the mix's regret best for so many queries and rankings.
    """
    queries, rankings = losses.shape
    totals = losses.sum(axis=0)
    weights = np.exp((totals.min() - totals) * np.sqrt(8 * np.log(rankings) / max(queries, 1)))
    return Weights(*(weights / weights.sum()).tolist())


@dataclass(frozen=True)
class Trial:
    """Runs judged queries on an index whose rows have these ids, with a request's options."""

    finder: Finder
    ids: pl.Series
    request: Request

    def score(self, judged: Sequence[Judged], rank: str, weights: Weights | None = None) -> Floats:
        """Give a row of RankingScores for each query."""
        request = replace(self.request, rank=rank, weights=weights or Weights())

        def score_one(one: Judged) -> RankingScores:
            try:
                rows = self.finder.ranked(replace(request, query=one.query))
            except QueryError as error:
                raise InputError(f"In a judged query (--plain reads only words): {error}") from None
            return score_hits(self.ids.gather(rows).to_list(), one.grades, request.limit or 1)

        scores = run_tasks(score_one, judged, f"Ranking by {rank}")
        return np.array(scores).reshape(len(judged), len(RankingScores._fields))

    def score_each(self, judged: Sequence[Judged]) -> dict[str, Floats]:
        return {rank: self.score(judged, rank) for rank in Weights._fields}

    def score_mix(self, judged: Sequence[Judged], losses: Floats) -> Floats:
        """Rank each half of the queries with weights learned from the other half."""
        halves = [
            self.score(judged[half::2], "mix", weighted_majority(losses[1 - half :: 2]))
            for half in (0, 1)
        ]
        return np.concatenate(halves)


def losses_of(scores: dict[str, Floats]) -> Floats:
    ndcg = RankingScores._fields.index("ndcg")
    return 1 - np.column_stack([scores[rank][:, ndcg] for rank in Weights._fields])
