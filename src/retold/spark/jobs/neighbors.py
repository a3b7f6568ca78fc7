"""`neighbors` on Spark."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from retold.knn.recall import EXACT, Answers, Recall
from retold.knn.search import Edges
from retold.knn.table_search import (
    SAMPLED_FOR_SIZE,
    note_unserved,
    refuse_nearest,
    refuse_over,
    warn_blank,
)
from retold.measures.cosine import Cosine
from retold.spark.corpus import ROW, Corpus
from retold.spark.near.banding import candidates, judge_pairs
from retold.spark.near.buckets import search_by_hashes
from retold.spark.near.copies import Collapsing, Distinct, collapse_corpora
from retold.spark.near.frequencies import weigh
from retold.spark.near.grid import meet_all
from retold.spark.near.nearest import Finding, best_rows, ranks
from retold.spark.near.texts import Texts, received, shard_at
from retold.spark.shards.parcels import Inbox, Send
from retold.spark.shards.steps import Mail, Sends
from retold.spark.tasks import settle
from retold.text.normalize import Cleaning

_SAMPLED_FOR_RECALL = 1000
_EVERY_ROW = 2**31 - 1


class Found(NamedTuple):
    """The result, and what its report needs."""

    frame: DataFrame
    distinct_texts: int
    similarities: int
    pairs: int
    mean_similarity: float | None
    recall: Recall | None


def _merge(finding: Finding, inbox: Inbox) -> Sends:
    """Keep each text's best rows, and pass them on to the shards that have copies of it."""
    if (texts := received(inbox, "texts")) is None:
        return
    own = np.arange(len(texts) * finding.within, dtype=np.int32)
    found = [finding.rows(texts, Edges(own, own, np.ones(own.size))), received(inbox, "edges")]
    if parts := [part for part in found if part is not None and part.height]:
        yield Send("best", best := best_rows(pl.concat(parts), finding.most))
        copies = texts.select("copies", a="place").explode("copies", empty_as_null=False)
        passed = best.join(copies, "a", maintain_order="left")
        yield Send("best", passed.drop("copies"), shard_at(passed["copies"]))


def _list_rows(finding: Finding, distinct: bool, inbox: Inbox) -> Sends:
    rows, best = received(inbox, "own"), received(inbox, "best")
    if rows is None or best is None:
        return
    if distinct:
        rows = rows.join(
            inbox.take("texts").select("place", "count"), "place", maintain_order="left"
        )
    table = rows.join(best, left_on="first", right_on="a", maintain_order="left_right")
    table = table.filter(pl.col("place") != pl.col("b_place")).with_columns(rank=ranks("place"))
    table = table.filter(pl.col("rank") <= (finding.k or _EVERY_ROW))
    yield Send("result", table.drop("row", "place", "first", "b", "b_place"))
    counts = {"rows": len(table), "served": (table["rank"] == 1).sum()}
    yield Send("sums", pl.DataFrame([{"score": float(table["score"].sum())} | counts]))


def _judge_sample(finding: Finding, inbox: Inbox) -> Sends:
    """For each sampled text: its true rows, and how many of those found score as well."""
    truth, best = received(inbox, "edges"), received(inbox, "best")
    if truth is None or best is None or (texts := received(inbox, "texts")) is None:
        return
    # A row's copies are its nearest neighbours, and no credit to the search.
    own = (pl.col("members").list.len().cast(pl.Int64) - 1) * finding.within
    room = texts.select(a="place", room=finding.k - own)
    truth = best_rows(truth, None).join(room, "a", maintain_order="left")
    truth = truth.filter(ranks("a") <= pl.col("room"))
    answers = truth.group_by("a").agg(wanted=pl.len(), worst=pl.min("score"))
    right = (pl.col("score") >= pl.col("worst")) & (pl.col("a") != pl.col("b"))
    judged = (
        answers.join(best, "a", "left").group_by("a").agg(pl.first("wanted"), found=right.sum())
    )
    found = pl.min_horizontal("found", "wanted")
    yield Send("judged", judged.sort("a").with_columns(found=found).cast(pl.Int64))


class _Job(NamedTuple):
    finding: Finding
    distinct: Distinct
    metric: object

    @property
    def targets(self) -> Texts:
        return self.distinct.own if self.finding.within else self.distinct.others

    def meet(self, label: str, meeting: Callable[..., Sends], queries: Texts) -> Mail:
        return meet_all(label, meeting, queries, self.targets, self.metric)

    def refuse_too_many(self, *, firsts_only: bool) -> None:
        finding, queries = self.finding, self.distinct.own
        rows, others = (
            side.count if firsts_only else int(side.census["filled"].sum())
            for side in (queries, self.targets)
        )
        if finding.k is not None:
            k = max(min(finding.k, others - finding.within), 1)
            refuse_nearest(finding.max_rows, rows * k, finding.min_score)
        elif rows * others > finding.max_rows:
            copies = 0 if firsts_only else float(queries.census["twins"].sum()) * finding.within
            refuse_over(finding.max_rows, copies)
            sample = queries.sample(SAMPLED_FOR_SIZE, finding.seed)
            met = _collect(self.meet("Sizing the result", finding.count_rows, sample), "rows")
            if met is not None and not firsts_only:
                pairs = float(met["rows"].sum()) * queries.count / sample.count
                refuse_over(finding.max_rows, copies + pairs)

    def search(self) -> Mail:
        finding, queries = self.finding, self.distinct.own
        if finding.method.name == "nnctph":
            return search_by_hashes(finding, self.distinct.texts, self.distinct.split)
        if finding.method.name != "lsh":
            return self.meet("Comparing", finding.meet, queries)
        crossing = None if finding.within else queries
        asked = candidates(self.targets, crossing, finding.sketch, finding.method.lsh_threshold)
        return judge_pairs(asked, finding.verify, self.distinct.texts)

    def measure(self, merged: Mail) -> Recall:
        """Answer a sample exactly, among all targets, and hold the merged result against that."""
        queries, method = self.distinct.own, self.finding.method._replace(name="exact")
        sample = queries.sample(_SAMPLED_FOR_RECALL, self.finding.seed)
        truth = self.meet("Measuring recall", self.finding._replace(method=method).meet, sample)
        step = partial(_judge_sample, self.finding)
        judged = queries.shards.run(
            "Measuring recall", step, truth.only("edges"), merged, queries.mail
        )
        none = pl.DataFrame(schema=dict.fromkeys(["wanted", "found"], pl.Int64))
        table = none if (table := _collect(judged, "judged")) is None else table
        rows = np.arange(sample.count, dtype=np.int32)
        answers = Answers(rows, table["wanted"].to_numpy(), np.empty(0))
        return answers.recall(table["found"].to_numpy())

    def run(self) -> tuple[Mail, int, Recall | None]:
        """Give each text's best rows, the similarities computed, and the recall."""
        finding, queries = self.finding, self.distinct.own
        found = self.search()
        work = _collect(found, "work")
        computed = 0 if work is None else int(work["computed"].sum())
        step = partial(_merge, finding)
        merged = queries.shards.run("Merging", step, found.only("edges"), queries.mail)
        if finding.method.name not in ("auto", "exact"):
            return merged, computed, None
        if work is None or work["exact"].all():
            return merged, computed, EXACT
        if (recall := self.measure(merged)).value >= finding.method.recall:
            return merged, computed, recall
        # Each task reached the target among its own targets, but their merged rows fall short.
        stricter = finding.method._replace(recall=(1 + finding.method.recall) / 2)
        return self._replace(finding=finding._replace(method=stricter)).run()


def _collect(mail: Mail, name: str) -> pl.DataFrame | None:
    return received(mail.collect(name), name)


def _with_texts(frame: DataFrame, queries: Corpus, targets: Corpus) -> DataFrame:
    theirs = targets.texts.select("id", "text").toDF("neighbor", "neighbor_text")
    joined = frame.join(queries.texts, "id").join(theirs, "neighbor")
    columns = [*frame.columns[:4], "text", "neighbor_text", *frame.columns[4:]]
    return joined.orderBy(ROW, sql.col("rank")).select(columns)


def find_neighbors(
    corpora: Sequence[Corpus],
    finding: Finding,
    metric: object,
    cleaning: Cleaning,
    *,
    distinct: bool,
    with_text: bool,
) -> Found:
    """The input is the last of the corpora, and --against may stand before it."""
    measure = finding.build(pl.Series(["any text"]))
    members = 1 if distinct else finding.most or _EVERY_ROW
    collapsed = collapse_corpora(corpora, Collapsing(cleaning, members=members))
    if isinstance(measure, Cosine):
        collapsed, weighing = weigh(collapsed, measure.shingle)
        finding = finding._replace(weighing=weighing)
    texts, queries = collapsed.texts, collapsed.own
    for side in (queries, collapsed.others):
        warn_blank(int(side.census["blank"].sum()))
    job = _Job(finding, collapsed, metric)
    job.refuse_too_many(firsts_only=distinct)
    merged, computed, recall = job.run()

    mail = [merged, collapsed.mail.kept("own"), *[queries.mail] * distinct]
    listed = texts.shards.run("Listing rows", partial(_list_rows, finding, distinct), *mail)
    sums = _collect(listed, "sums")
    total, rows, served = (0, 0, 0) if sums is None else sums.sum().row(0)
    refuse_over(finding.max_rows, rows * (finding.k is None))
    if rows:
        note_unserved(served, queries.count if distinct else int(queries.census["filled"].sum()))
    schema = f"id {corpora[-1].id_type}, neighbor {corpora[0].id_type}, score double, rank int"
    frame = listed.rows("result", schema + ", count long, neighbor_count long" * distinct)
    if with_text:
        frame = settle(_with_texts(frame, corpora[-1], corpora[0]))
    pairs = queries.count * (job.targets.count - finding.within)
    pairs //= 1 + (finding.within and measure.symmetric)
    return Found(frame, texts.count, computed, pairs, total / rows if rows else None, recall)
