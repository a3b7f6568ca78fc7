"""What retold.neighbors returns."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from retold.knn.recall import Recall
from retold.knn.search import Edges, Search
from retold.tables.documents import Documents
from retold.tables.graphml import write_graphml
from retold.tables.values import counted

if TYPE_CHECKING:
    from pyspark.sql import DataFrame
    from scipy.sparse import csr_array


class Report(NamedTuple):
    """The work counts distinct texts. recall is None where the method does not measure it."""

    method: str
    distinct_texts: int
    similarities: int
    scan_rate: float
    mean_similarity: float | None
    recall: Recall | None

    @staticmethod
    def name(method: str, recall: Recall | None) -> str:
        return "exact" if recall and not recall.sampled else method

    @staticmethod
    def of(search: Search, method: str, edges: Edges, recall: Recall | None) -> Report:
        return Report(
            Report.name(method, recall),
            len(search.texts),
            search.computed,
            search.computed / max(search.pairs, 1),
            float(edges.scores.mean()) if edges.scores.size else None,
            recall,
        )

    def __str__(self) -> str:
        parts = [
            f"{counted(self.distinct_texts, 'distinct text')}, method {self.method}",
            f"{self.similarities:,} similarities computed, scan rate {100 * self.scan_rate:.3g}%",
        ]
        if self.mean_similarity is not None:
            parts.append(f"Mean similarity {self.mean_similarity:.4f}")
        if (recall := self.recall) and recall.sampled:
            parts.append(
                f"Recall {recall.value:.3f} (95% interval {recall.low:.3f} to {recall.high:.3f}, "
                f"on {recall.sampled:,} texts)"
            )
        return ". ".join(parts) + "."


@dataclass(frozen=True)
class SparkNeighbors:
    """`frame` is Spark's. `table` is the same rows in Polars, brought to the driver."""

    frame: DataFrame
    report: Report

    @cached_property
    def table(self) -> pl.DataFrame:
        return pl.DataFrame(self.frame.toArrow())


@dataclass(frozen=True)
class Neighbors:
    table: pl.DataFrame
    report: Report
    _edges: Edges = field(repr=False)
    _queries: Documents = field(repr=False)
    _targets: Documents | None = field(repr=False)

    def to_sparse(self) -> csr_array[np.float64]:
        """Distances, 1 - score, with a row for each input row, nearest first.

        Within one table the matrix is symmetric, and each row is its own neighbour at a stored 0,
        as scikit-learn and UMAP expect of a precomputed graph.
        """
        from scipy.sparse import csr_array

        a, b, scores = self._edges
        rows = len(self._queries)
        cells = pl.DataFrame({"a": a, "b": b, "distance": 1 - scores})
        if self._targets is None:
            own = np.arange(rows, dtype=np.int32)
            diagonal = pl.DataFrame({"a": own, "b": own, "distance": 0.0})
            cells = pl.concat([diagonal, cells, cells.select(a="b", b="a", distance="distance")])
        cells = cells.sort("a", "distance", maintain_order=True).unique(
            ["a", "b"], keep="first", maintain_order=True
        )
        starts = np.searchsorted(cells["a"].to_numpy(), np.arange(rows + 1)).astype(np.int32)
        arrays = (cells[name].to_numpy(writable=True) for name in ("distance", "b"))
        return csr_array((*arrays, starts), (rows, len(self._targets or self._queries)))

    def write_graphml(self, path: str | os.PathLike[str]) -> None:
        """Write a directed graph for Gephi: a node for each row, and an edge for each neighbour."""
        sides = {"input": self._queries} | ({"against": self._targets} if self._targets else {})
        nodes = pl.concat(
            pl.DataFrame({"name": side.ids.cast(pl.String), "label": side.texts, "table": name})
            for name, side in sides.items()
        )
        a, b, scores = self._edges
        b = b + len(self._queries) if self._targets else b
        write_graphml(nodes, pl.DataFrame({"source": a, "target": b, "weight": scores}), Path(path))
