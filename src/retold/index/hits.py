"""Choose a query's best hits, and put them in order."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from tantivy import DocAddress, Order, Query

from retold.index.build import LIFT_SCALE, ROW, Opened
from retold.index.pruning import with_rare_words
from retold.index.queries import Compiled
from retold.index.request import Request, Weights
from retold.runtime.arrays import Floats, Ids

# The mix and cosine score this many of the best hits of each ranking again.
RESCORED = 1000
FIRST_PLACES = 25
# An origin goes before its copy if it has this share of the copy's score.
_ORIGIN_SHARE = 0.5


class Hits(NamedTuple):
    # Empty for hits in time order.
    scores: list[float]
    addresses: list[DocAddress]


def values_at(index: Opened, name: str, addresses: list[DocAddress]) -> list[int]:
    return index.searcher.fast_field_values(name, addresses)  # type: ignore[return-value]


def _lifts(index: Opened, rank: str, addresses: list[DocAddress]) -> Floats:
    if rank not in index.lifts:
        return np.ones(len(addresses))
    weights = np.fromiter(values_at(index, rank, addresses), np.float64, len(addresses))
    return np.log2(2 + weights) / LIFT_SCALE


def _best(index: Opened, query: Query, limit: int, rank: str) -> Hits:
    weight = rank if rank in index.lifts else None
    hits = index.searcher.search(query, limit, False, weight_by_field=weight).hits
    scores = [hit[0] / LIFT_SCALE for hit in hits] if weight else [hit[0] for hit in hits]
    return Hits(scores, [hit[1] for hit in hits])


def by_time(index: Opened, query: Query, limit: int, field: str | None, order: str) -> Hits:
    direction = Order.Asc if order == "oldest" else Order.Desc
    found = index.searcher.search(query, limit, False, order_by_field=field, order=direction)
    return Hits([], [address for _, address in found.hits])


def by_lift(index: Opened, compiled: Compiled, limit: int, rank: str) -> Hits:
    """Lifting a hit takes longer than scoring it, so the first places are found by a short cut."""

    def search(narrower: Query) -> tuple[Hits, float]:
        hits = _best(index, narrower, FIRST_PLACES, rank)
        return hits, hits.scores[-1] if len(hits.scores) == FIRST_PLACES else 0

    first = with_rare_words(index, compiled, FIRST_PLACES, search) if rank in index.lifts else None
    if first is None:
        return _best(index, compiled.query, limit, rank)
    if limit <= FIRST_PLACES:
        return first
    taken = set(values_at(index, ROW, first.addresses))
    scores, addresses = _best(index, compiled.query, limit, rank)
    rest = [at for at, row in enumerate(values_at(index, ROW, addresses)) if row not in taken]
    return Hits(
        list(accumulate(first.scores + [scores[at] for at in rest], min)),
        first.addresses + [addresses[at] for at in rest],
    )


def by_vote(
    index: Opened,
    query: Query,
    limit: int,
    request: Request,
    rescore: Callable[[Sequence[int]], Floats] | None,
) -> Hits:
    """Pool the best hits of each ranking that has a say. `rescore` gives rows new text scores."""
    votes = request.weights._asdict() if request.rank == "mix" else {request.rank: 1.0}
    pool: dict[int, tuple[float, DocAddress]] = {}
    for rank in filter(votes.get, Weights._fields):
        lifted, addresses = _best(index, query, max(limit, RESCORED), rank)
        plain = np.array(lifted) / _lifts(index, rank, addresses)
        found = zip(plain.tolist(), addresses, strict=True)
        pool = dict(zip(values_at(index, ROW, addresses), found, strict=True)) | pool
    rows = sorted(pool)
    addresses = [pool[row][1] for row in rows]
    scores = rescore(rows) if rescore else np.array([pool[row][0] for row in rows])
    lifts = sum(vote * _lifts(index, rank, addresses) for rank, vote in votes.items())
    scores = (scores * lifts).astype(np.float32)
    best = np.argsort(-scores, stable=True)[:limit]
    return Hits(scores[best].tolist(), [addresses[at] for at in best])


def put_origin_first(origins: Ids, rows: list[int], scores: list[float]) -> None:
    """A late copy's own words are rare, so they outweigh any lift. Its origin takes its score."""
    if scores and (origin := origins.item(rows[0])) in rows[:FIRST_PLACES]:
        at = rows.index(origin)
        if scores[at] >= _ORIGIN_SHARE * scores[0]:
            rows.insert(0, rows.pop(at))
            scores[: at + 1] = [scores[0], *scores[:at]]
