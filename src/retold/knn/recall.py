"""How many of the true neighbours a graph holds, measured on a sample of its rows."""

from typing import NamedTuple

import numpy as np

from retold.knn.graph import EMPTY, Graph
from retold.knn.search import Search
from retold.runtime.arrays import Floats, Ids, Ints

_Z_95 = 1.96


class Recall(NamedTuple):
    """An estimate and its 95% interval. Of an exact graph, no rows are sampled."""

    value: float
    low: float
    high: float
    sampled: int


EXACT = Recall(1.0, 1.0, 1.0, 0)


def sample_rows(search: Search, size: int, purpose: int) -> Ids:
    """Queries drawn from the seed. Each purpose draws its own."""
    random = np.random.default_rng([search.seed, purpose])
    queries = len(search.queries)
    return np.sort(random.choice(queries, min(size, queries), replace=False)).astype(np.int32)


class Answers(NamedTuple):
    """For each sampled row, how many true neighbours it has, and the worst of their scores."""

    rows: Ids
    wanted: Ints
    worst: Floats
    mirrored: bool = False

    @staticmethod
    def of(exact: Graph, rows: Ids, *, mirrored: bool = False) -> Answers:
        held = exact.best.neighbors[rows] != EMPTY
        worst = np.where(held, exact.best.scores[rows], 2).min(1)
        return Answers(rows, held.sum(1), worst, mirrored)

    def found(self, graph: Graph) -> Ints:
        """A neighbour is right if it scores as high as the worst true one."""
        right: Ints = (graph.best.scores[self.rows] >= self.worst[:, None]).sum(1)
        return right

    def can_show(self, target: float) -> bool:
        """Whether even a perfect graph would clear the target. Not so if matches are rare."""
        return self.recall(self.wanted).low >= target

    def recall(self, found: Ints) -> Recall:
        """Rows, not neighbours, are the independent draws.

        The spread allows for one more row that is wholly wrong, so a clean sample is no certainty.
        """
        found, wanted = (np.maximum(part - self.mirrored, 0) for part in (found, self.wanted))
        total = wanted.sum()
        if total == 0:
            return Recall(1.0, 0.0, 1.0, len(self.rows))
        value = float(found.sum() / total)
        unlucky = total / np.count_nonzero(wanted)
        spread = np.sqrt(np.square(found - value * wanted).sum() + unlucky**2) / total
        margin = float(_Z_95 * spread)
        return Recall(value, max(value - margin, 0.0), min(value + margin, 1.0), len(self.rows))
