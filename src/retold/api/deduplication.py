"""The result of `dedupe`."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from retold.knn.wording import difference, shared_wording
from retold.runtime.arrays import Ints
from retold.tables.documents import Documents


@dataclass(frozen=True, eq=False)
class Deduplication:
    """`table` has a row for each input row: id, representative, score."""

    table: pl.DataFrame
    _documents: Documents = field(repr=False)
    # The position of each row's representative, or -1 if the row overlaps the held-out texts.
    _leaders: Ints = field(repr=False)

    @cached_property
    def kept(self) -> pl.DataFrame:
        """The input less its duplicates, with all of its columns as they were."""
        return self._without_duplicates(self._documents.original)

    @property
    def kept_as_written(self) -> pl.DataFrame:
        """What `keep` gets: from JSON to JSON, each record's own text."""
        verbatim = self._documents.verbatim
        return self.kept if verbatim is None else self._without_duplicates(verbatim)

    def _without_duplicates(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.filter(self._leaders == np.arange(self._leaders.size))

    @cached_property
    def clusters(self) -> pl.DataFrame:
        """A row for each cluster of two or more, largest first."""
        members = (
            self._documents.table.select("text", "source", "time")
            .with_columns(cluster=self._leaders, row=pl.int_range(pl.len()))
            .filter(pl.col("cluster") >= 0, pl.col("cluster").is_duplicated())
            .sort(pl.col("row") != pl.col("cluster"), maintain_order=True)
        )
        distinct = members.unique("text", keep="first", maintain_order=True)
        wordings = shared_wording(distinct["text"], distinct["cluster"].to_numpy())
        clusters = (
            members.group_by("cluster")
            .agg(
                size=pl.len().cast(pl.Int64),
                sources=pl.col("source").drop_nulls().unique().sort(),
                first_time=pl.col("time").min(),
                last_time=pl.col("time").max(),
            )
            .join(wordings, on="cluster")
            .sort("size", "cluster", descending=[True, False])
        )
        representatives = self.table["id"].gather(clusters["cluster"])
        return clusters.with_columns(representative=representatives).select(
            "representative", "size", "wording", "sources", "first_time", "last_time"
        )

    def largest(self, count: int = 15) -> pl.DataFrame:
        return self.clusters.head(count)

    def with_text(self) -> pl.DataFrame:
        """The table, with each row's text beside it."""
        return self.table.with_columns(text=self._documents.texts)

    def weakest(self, count: int = 5) -> pl.DataFrame:
        """The merges with the lowest scores under 1, and how each member differs."""
        scores = self.table["score"].to_numpy()
        rows = np.flatnonzero((scores < 1) & (self._leaders >= 0))
        rows = rows[np.argsort(scores[rows], kind="stable")[:count]]
        texts = self._documents.texts
        differences = [
            difference(texts[int(self._leaders[row])], texts[row]) for row in rows.tolist()
        ]
        merges = self.table[rows].select("id", "representative", "score")
        return merges.with_columns(difference=pl.Series(differences, dtype=pl.String))
