"""The least work that reaches a stated recall.

A sample of rows is answered exactly, apart from the graph. It tells how much effort to start with,
and then whether the graph is good enough. Recall only rises with effort, so stopping at the first
effort whose interval clears the target keeps the interval's confidence.
"""

from collections.abc import Iterator
from itertools import count

import numpy as np

from retold.knn.descent import descend
from retold.knn.exact import exact, exact_answers, finish_exactly, guess
from retold.knn.graph import Graph
from retold.knn.plan import cheapest_plan
from retold.knn.postings import nearest_by_postings
from retold.knn.ranges import as_ids, offer_first_targets, offer_sorted_windows
from retold.knn.recall import EXACT, Answers, Recall, sample_rows
from retold.knn.search import Search
from retold.knn.sieve import Sieve, offer_same_initial
from retold.measures.sparse import SparseMeasure
from retold.measures.strings import StringMeasure
from retold.runtime.arrays import Ids

# With fewer pairs than this for each query, an approximation saves nothing.
_FEW_PAIRS_FOR_A_QUERY = 2000
# A join is read match by match, so it is exact if that takes about a second.
_JOIN_PAIRS, _JOIN_BYTE_PAIRS = 1e8, 1e11
_SHARES = 8

# Each step works on the graph, and gives the answers to judge it by. None is left if exact search
# is the better next step.
type Steps = Iterator[Answers]


def _sift(search: Search, measure: StringMeasure, graph: Graph, rows: Ids, target: float) -> Steps:
    sieve, queries = Sieve(search, measure), as_ids(search.queries)
    guesses = Graph(search, graph.k, graph.min_score)
    guess(sieve, guesses, rows)
    answers, exact_work = exact_answers(search, guesses, rows)
    del guesses
    # A mutual search meets each pair once, but must keep it for the lower of two floors.
    exact_work *= 0.8 if search.mutual else 1
    plan = None
    if sieve.cost(0) < exact_work and answers.can_show(target):
        offer_sorted_windows(search, graph)
        plan = cheapest_plan(sieve, graph, answers, target, exact_work)
    # When ranking all targets is most of the work, settle first the rows that need only a few.
    ranking_dominates = plan and plan.rows.size and sieve.cost(0) > 0.6 * sieve.cost(plan.depth)
    if plan and ranking_dominates and measure.favours_prefix:
        offer_same_initial(search, measure, graph, plan.depth)
        plan = cheapest_plan(sieve, graph, answers, target, exact_work)
    if plan is None:
        guess(sieve, graph, queries)
        return
    sieve.offer(graph, *plan)
    yield answers
    # What is missing by now is little, so go deeper for a share of the rows at a time.
    depth = plan.depth
    while sieve.cost(depth := max(2 * depth, 4 * graph.k)) < exact_work:
        for share in range(_SHARES):
            sieve.offer(graph, queries[share::_SHARES], depth)
            yield answers


def _read_postings(search: Search, graph: Graph, rows: Ids, target: float) -> Steps:
    trial = Graph(search, graph.k, graph.min_score)
    answers, _ = exact_answers(search, trial, rows)
    offer_first_targets(search, trial, rows)
    if not answers.can_show(target):
        return
    # A level does not build on the one before, so find on the sample which to start at. In the
    # whole search a row also hears from those that find it, which adds a little.
    enough = target - 0.01 * search.mutual
    for effort in count():
        if nearest_by_postings(search, trial, rows, effort):
            return
        if answers.recall(answers.found(trial)).low >= enough:
            nearest_by_postings(search, graph, as_ids(search.queries), effort)
            offer_first_targets(search, graph)
            yield answers


def _descend(search: Search, graph: Graph, rows: Ids, target: float) -> Steps:
    answers, _ = exact_answers(search, graph, rows)
    width = max(graph.k, 10)
    while answers.can_show(target) and search.computed < search.pairs // 4:
        descend(search, graph, width)
        width *= 2
        yield answers


def _is_small_join(search: Search) -> bool:
    compiled = isinstance(search.measure, StringMeasure | SparseMeasure)
    if not compiled or search.mirrored or not search.first_target or search.pairs > _JOIN_PAIRS:
        return False
    sizes = search.texts.str.len_bytes().cast(float).to_numpy()
    return bool(
        sizes[: search.first_target].sum() * sizes[search.first_target :].sum() <= _JOIN_BYTE_PAIRS
    )


def auto(search: Search, graph: Graph, target: float) -> Recall:
    queries = len(search.queries)
    # About a tenth of the work. A smaller sample has a wider margin, and clearing it is work too.
    size = int(np.clip(queries // 160, 300, 1200))
    few = max(_FEW_PAIRS_FOR_A_QUERY * queries, 2 * size * len(search.targets))
    if search.pairs <= few or _is_small_join(search):
        exact(search, graph)
        return EXACT
    rows = sample_rows(search, size, purpose=1)
    if isinstance(search.measure, StringMeasure):
        steps = _sift(search, search.measure, graph, rows, target)
    elif isinstance(search.measure, SparseMeasure):
        steps = _read_postings(search, graph, rows, target)
    else:
        steps = _descend(search, graph, rows, target)
    for answers in steps:
        if (recall := answers.recall(answers.found(graph))).low >= target:
            return recall
    finish_exactly(search, graph)
    return EXACT
