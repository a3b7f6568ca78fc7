"""`dedupe` on Spark."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import polars as pl
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from retold.knn.duplicates import Rules, long_excess, note_outcome, note_wordless, settle_rules
from retold.knn.wording import difference, shared_wording
from retold.runtime.progress import reporter
from retold.spark.corpus import ROW, Corpus
from retold.spark.frames import to_polars
from retold.spark.near.copies import Collapsing, collapse_corpora
from retold.spark.near.frequencies import weigh
from retold.spark.near.inputs import Inputs, LocalJob
from retold.spark.near.leaders import find_leaders, task_size
from retold.spark.near.matches import Matching
from retold.spark.near.naming import name_rows
from retold.spark.tasks import Notes, map_batches, map_groups, settle
from retold.tables.header import VERBATIM
from retold.tables.others import require_other
from retold.text.normalize import Cleaning
from retold.text.words import word_hashes

_SHORT = 200


def _wordings(members: pl.DataFrame) -> pl.DataFrame:
    members = members.unique(["representative", "text"], keep="first", maintain_order=True)
    members = members.sort("representative", maintain_order=True)
    numbers = members["representative"].rle_id()
    found = shared_wording(members["text"], numbers.to_numpy().astype(np.int32))
    names = members["representative"].unique(maintain_order=True)
    return found.select(representative=names.gather(found["cluster"]), text="wording")


@dataclass(frozen=True, eq=False)
class SparkDeduplication:
    """Each `frame` is Spark's. The other tables are Polars', and come to the driver."""

    frame: DataFrame
    _read: Callable[[], Corpus]

    @cached_property
    def _corpus(self) -> Corpus:
        with reporter.set(Notes()):  # All has been said.
            return self._read()

    def _kept_of(self, rows: DataFrame) -> DataFrame:
        kept = self.frame.where("id = representative").select(sql.col("id").alias("_id"))
        return settle(rows.join(kept, "_id", "semi").orderBy(ROW).drop("_id", ROW))

    @cached_property
    def kept_frame(self) -> DataFrame:
        """The input less its duplicates, with all of its columns as they were."""
        return self._kept_of(self._corpus.original())

    @property
    def kept_as_written(self) -> DataFrame:
        """What `keep` gets: from JSON to JSON, each record's own text."""
        if VERBATIM not in self._corpus.source.schema:
            return self.kept_frame
        return self._kept_of(self._corpus.original(verbatim=True))

    @cached_property
    def clusters_frame(self) -> DataFrame:
        """A row for each cluster of two or more, largest first."""
        led = self.frame.where("id != representative").select("representative")
        members = self.frame.join(led, "representative", "semi").select("id", "representative")
        documents = self._corpus.table.select("id", ROW, "text", "source", "time")
        members = settle(members.join(documents, "id"))
        own_row = sql.when(sql.col("id") == sql.col("representative"), sql.col(ROW))
        totals = members.groupBy("representative").agg(
            sql.count("*").alias("size"),
            sql.array_sort(sql.collect_set("source")).alias("sources"),
            sql.min("time").alias("first_time"),
            sql.max("time").alias("last_time"),
            sql.min(own_row).alias(ROW),
        )
        # What some members share stands for them all, so a large cluster reaches its task small.
        schema = f"representative {self._corpus.id_type}, text string"
        texts = members.select("representative", "text", own_row.isNull().alias("follows"))
        shared = map_batches(texts.where("follows"), _wordings, schema)
        texts = texts.where("NOT follows").union(shared.withColumn("follows", sql.lit(True)))
        wordings = map_groups(texts, ["representative"], _wordings, schema, order=["follows"])
        wordings = wordings.withColumnRenamed("text", "wording")
        clusters = totals.join(wordings, "representative").orderBy(sql.desc("size"), ROW)
        columns = ["representative", "size", "wording", "sources", "first_time", "last_time"]
        return settle(clusters.select(columns))

    def frame_with_text(self) -> DataFrame:
        joined = self.frame.join(self._corpus.texts, "id")
        return settle(joined.orderBy(ROW).drop(ROW))

    @cached_property
    def table(self) -> pl.DataFrame:
        return to_polars(self.frame)

    @cached_property
    def kept(self) -> pl.DataFrame:
        return to_polars(self.kept_frame)

    @cached_property
    def clusters(self) -> pl.DataFrame:
        return to_polars(self.clusters_frame)

    def largest(self, count: int = 15) -> pl.DataFrame:
        return to_polars(self.clusters_frame.limit(count))

    def with_text(self) -> pl.DataFrame:
        return to_polars(self.frame_with_text())

    def weakest(self, count: int = 5) -> pl.DataFrame:
        """The merges with the lowest scores under 1, and how each member differs."""
        placed = self.frame.withColumn(ROW, sql.monotonically_increasing_id())
        merges = placed.where("score < 1 AND representative IS NOT NULL").orderBy("score", ROW)
        found = to_polars(merges.limit(count).select("id", "representative", "score"))
        texts = {}
        if ids := [*found["id"], *found["representative"]]:
            rows = self._corpus.texts.where(sql.col("id").isin(ids)).select("id", "text")
            texts = dict(to_polars(rows).iter_rows())
        differences = [difference(texts[kept], texts[id]) for id, kept, _ in found.iter_rows()]
        return found.with_columns(difference=pl.Series(differences, dtype=pl.String))


def _tally(sparse: bool, texts: pl.Series) -> dict[str, int]:
    short = texts.filter((texts.str.len_bytes() < _SHORT) & sparse)
    wordless = np.diff(word_hashes(short).offsets) == 0 if len(short) else []
    return {"excess": long_excess(texts), "wordless": int(np.count_nonzero(wordless))}


def deduplicate(
    inputs: Inputs, prefer: str, cleaning: Cleaning, rules: Rules, locally: LocalJob
) -> SparkDeduplication:
    table, alone = inputs.table, not require_other(inputs.against, inputs.against_columns)
    if alone and table.height and table.size <= task_size(table.pieces.sparkSession, rules):
        frame = inputs.in_one_task("Clustering", locally)
        return SparkDeduplication(frame, lambda: inputs.corpora()[0].timed)
    *others, corpus = inputs.corpora(repeated_ids=True)
    corpus = corpus.timed
    in_order = prefer == "earliest" and corpus.reading.roles["time"] is None
    tally = partial(_tally, rules.metric in ("jaccard", "cosine"))
    how = Collapsing(cleaning, None if in_order else prefer, tally=tally)
    distinct = collapse_corpora([*others, corpus], how)
    census = distinct.texts.census
    rules = settle_rules(rules, int(census["excess"].sum()))
    note_wordless(int(census["wordless"].sum()))
    weighing = None
    if rules.metric == "cosine":
        distinct, weighing = weigh(distinct, rules.folded_shingle)
    leaders = find_leaders(Matching(rules, weighing), distinct)

    schema = f"id {corpus.id_type}, representative {corpus.id_type}, score double"
    schema += "".join(f", against {other.id_type}" for other in others)
    frame, duplicates, clusters, overlaps = name_rows(distinct, leaders, schema)
    blank = int(distinct.own.census["blank"].sum())
    note_outcome(
        corpus.count, duplicates, clusters, overlaps=overlaps if others else None, blank=blank
    )
    return SparkDeduplication(frame, lambda: corpus)
