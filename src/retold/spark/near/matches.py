"""The pairs of texts that `dedupe` counts as duplicates: a, b and score, with b the earlier."""

from typing import NamedTuple

import numpy as np
import polars as pl
from pyspark.sql import DataFrame

from retold.knn.bands import Sketches, sketch
from retold.knn.clusters import Matcher, too_many
from retold.knn.duplicates import Rules, figures_of, groups_for, lead, matcher_for, measure_for
from retold.knn.search import Edges
from retold.measures.jaccard import Jaccard
from retold.measures.sparse import Frequencies
from retold.runtime.arrays import Ids
from retold.runtime.progress import reporter
from retold.sketches.items import hash_column
from retold.spark.near.banding import WORDS, ask, candidates, judge_pairs
from retold.spark.near.frequencies import Weighing
from retold.spark.near.grid import meet_all
from retold.spark.near.texts import SHARD_BITS, Texts, received
from retold.spark.shards.parcels import PARCELS, Inbox, Send, pack_parcels
from retold.spark.shards.steps import Mail, Sends, Shards
from retold.spark.tasks import Notes, map_batches

EDGES = "a long, b long, score double"
_SAMPLED, _SAMPLED_BYTES = 2000, 2**23
# LSH gives a row no more candidates than about this.
_MOST_MET = 500


def _named(texts: pl.DataFrame, edges: Edges) -> Send:
    places = texts["place"].to_numpy()
    table = {"a": places[edges.a], "b": places[edges.b], "score": edges.scores}
    return Send("edges", pl.DataFrame(table))


def _to_leaders(texts: pl.DataFrame, leaders: Ids, scores: np.ndarray | None = None) -> Send:
    rows = np.arange(len(texts), dtype=np.int32)
    edges = Edges(rows, leaders, np.ones(rows.size) if scores is None else scores)
    return _named(texts, edges.where(leaders != rows))


class Matching(NamedTuple):
    """The rules are settled. Its private methods run in tasks."""

    rules: Rules
    weighing: Weighing | None

    def _frequencies(self, texts: pl.DataFrame) -> Frequencies | None:
        return self.weighing.frequencies(texts) if self.weighing else None

    def _matcher(self, texts: pl.DataFrame, *, exact: bool) -> Matcher:
        rules = self.rules.exactly() if exact else self.rules
        return matcher_for(texts["text"], rules, self._frequencies(texts))

    def _sketch(self, texts: pl.DataFrame) -> Sketches:
        measure = Jaccard(texts["text"], shingle=self.rules.folded_shingle)
        sketches = sketch(measure, self.rules.threshold, self.rules.seed, WORDS)
        if self.rules.protect:
            sketches.keys[:] ^= hash_column(figures_of(texts["text"]), 0).astype(np.uint32)
        return sketches

    def _scored(self, texts: pl.DataFrame, a: Ids, b: Ids) -> Edges:
        measure = measure_for(texts["text"], self.rules, self._frequencies(texts))
        return Edges(a, b, measure.score(a, b))

    def _score(self, texts: pl.DataFrame, a: Ids, b: Ids) -> Sends:
        yield _named(texts, self._scored(texts, a, b))

    def _verify(self, texts: pl.DataFrame, a: Ids, b: Ids) -> Sends:
        edges, groups = self._scored(texts, a, b), groups_for(texts["text"], self.rules)
        matched = (edges.scores >= self.rules.threshold) & (groups[a] == groups[b])
        yield _named(texts, edges.where(matched))

    def _meeting(
        self, queries: pl.DataFrame, targets: pl.DataFrame
    ) -> tuple[pl.DataFrame, Matcher, Ids, Ids, bool]:
        """Give the texts, the earlier targets, the queries, and whether those are targets too."""
        earlier = targets.filter(pl.col("place") < queries["place"][0])
        texts = pl.concat([earlier, queries], rechunk=True)
        rows = np.arange(len(texts), dtype=np.int32)
        matcher = self._matcher(texts, exact=True)
        return (
            texts,
            matcher,
            rows[: len(earlier)],
            rows[len(earlier) :],
            len(earlier) < len(targets),
        )

    def _every_pair(self, queries: pl.DataFrame, targets: pl.DataFrame) -> Sends:
        texts, matcher, earlier, own, among_own = self._meeting(queries, targets)
        yield from (_named(texts, edges) for edges in matcher.pairs(earlier, own))
        if among_own:
            yield from (_named(texts, edges) for edges in matcher.pairs(own, None))

    def _spanning(self, queries: pl.DataFrame, targets: pl.DataFrame) -> Sends:
        texts, matcher, earlier, own, among_own = self._meeting(queries, targets)
        yield _to_leaders(texts, matcher.bridged(earlier, own))
        if among_own:
            yield _to_leaders(texts, matcher.components(own))

    def _lead_all(self, link: str, split: int, inbox: Inbox) -> Sends:
        if (texts := received(inbox, "texts")) is not None:
            held_out = texts["place"].to_numpy() < split << SHARD_BITS
            yield _to_leaders(texts, *lead(self._matcher(texts, exact=False), held_out, link))

    def in_one_task(self, texts: Texts, link: str, split: int = 0) -> DataFrame:
        """Each follower with its leader, as the local engine finds them."""
        task = Shards(texts.shards.spark, 1)
        done = task.run(
            "Clustering", lambda inbox: self._lead_all(link, split, inbox), texts.together().mail
        )
        return done.rows("edges", EDGES)

    def pairs(self, targets: Texts, queries: Texts | None = None, *roots: Mail) -> DataFrame:
        """Queries are of later shards than targets."""
        if self.rules.banded:
            asked = candidates(targets, queries, self._sketch, self.rules.threshold, *roots)
            found = judge_pairs(asked, self._verify, *filter(None, (targets, queries)))
        else:
            found = meet_all(
                "Comparing",
                self._every_pair,
                queries or targets,
                targets,
                self.rules.metric,
                lower=True,
            )
        return found.rows("edges", EDGES)

    def spanning(self, texts: Texts) -> DataFrame:
        """Exactly, enough pairs to connect all that chains of matches do. Scores are left out."""
        found = meet_all("Comparing", self._spanning, texts, texts, self.rules.metric, lower=True)
        return found.rows("edges", "a long, b long")

    def scores(self, texts: Texts, pairs: DataFrame) -> DataFrame:
        asked = map_batches(pairs, lambda some: pack_parcels(ask(some), 0, 0), PARCELS)
        return judge_pairs(Mail(asked), self._score, texts).rows("edges", EDGES)

    def crowded(self, texts: Texts) -> bool:
        """Judge from a sample whether there are too many pairs to list."""
        if not too_many(texts.count**2 / 2, texts.count):
            return False
        size = min(3 * texts.count**0.5, _SAMPLED, _SAMPLED_BYTES * texts.count / texts.size)
        drawn = texts.sample(size, self.rules.seed).mail.collect("texts")
        if (sample := received(drawn, "texts")) is None:
            return False
        with reporter.set(Notes()):
            matcher, met = self._matcher(sample, exact=True), np.zeros(len(sample))
            for edges in matcher.pairs(np.arange(len(sample), dtype=np.int32), None):
                met += np.bincount(edges.a, minlength=met.size) * (texts.count / met.size)
        most = _MOST_MET if self.rules.banded else np.inf
        return too_many(float(np.minimum(met, most).mean()) * texts.count, texts.count)
