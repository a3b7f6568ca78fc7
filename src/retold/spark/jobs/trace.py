"""Which passages and sayings travel, and from whom?"""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import cast

import polars as pl
from pyspark.sql import DataFrame, SparkSession

from retold.memes.corpus import measure_times
from retold.memes.matching import MIN_WORDS, SHINGLE
from retold.memes.postings import MOST_WORDS
from retold.memes.rewording.semantic import SentenceModel
from retold.runtime.arguments import checked
from retold.runtime.arrays import Ints
from retold.runtime.progress import note, warn
from retold.spark.corpus import Corpus, read_corpus
from retold.spark.paths import Place, literal
from retold.spark.session import get_session, plain_errors
from retold.spark.shards.dealing import Plan, shard_size
from retold.spark.shards.parcels import Send, shard_of
from retold.spark.shards.steps import Mail, Sends
from retold.spark.table import Input
from retold.spark.tracing.identity import drop_repeats, name_documents
from retold.spark.tracing.intake import Timeline, take_in
from retold.spark.tracing.pipeline import trace_shards
from retold.spark.tracing.saving import changing_study, save_parts
from retold.study.details import DETAILS, fit_details, read_details
from retold.study.evidence import borrow_statistics
from retold.study.folder import Snapshot
from retold.study.intake import as_stored, list_inputs, readable
from retold.study.options import Options
from retold.study.pipeline import fresh_state, settle_across
from retold.tables.documents import Columns, Documents
from retold.tables.read import Files, Source
from retold.tables.stacking import stack
from retold.tables.values import counted


@checked
def trace(
    data: Input | Sequence[Input],
    output: str | os.PathLike[str],
    *,
    flow: str = "best",
    memes: str = "both",
    shingle: int = SHINGLE,
    min_words: int = MIN_WORDS,
    across: str | None = None,
    ignore: str | Sequence[str] = (),
    rewording: str = "idf",
    similarity: float | None = None,
    model: str | None = None,
    statistics: str | os.PathLike[str] | None = None,
    sources: Source | None = None,
    text: str | None = None,
    id: str | None = None,
    time: str | None = None,
    source: str | None = None,
    where: str | None = None,
    date_order: str | None = None,
    html: bool = False,
    master: str | None = None,
) -> DataFrame:
    """Write the study of `retold.trace`, with its options, and give the table of memes."""
    options = Options.of(locals())
    if rewording == "semantic":
        SentenceModel(model)  # A missing model shows now, not after the long steps.
    learned = None if statistics is None else borrow_statistics(Snapshot(Path(statistics)), options)
    details = None if sources is None else read_details(sources)
    inputs = list_inputs(data)
    if isinstance(inputs[0], Files):  # As they were given, since a Path spoils an address.
        inputs = [Files(cast("Sequence[Path]", data))]
    spark = get_session(master, inputs[0])
    with plain_errors(), changing_study(spark, output, inputs) as change:
        corpora = _read(spark, inputs, options.columns)
        blank = stack([_example(corpus) for corpus in corpora]).clear()
        orders = [corpus.reading.clock.order for corpus in corpora if date_order is None]
        options = replace(options, dates_seen=next(filter(None, reversed(orders)), None))
        options = settle_across(blank, options)
        plan = Plan.of(corpora, lambda documents: measure_times(documents.table))
        timeline = Timeline.of(plan.sample, plan.starts)
        intake = take_in(plan.shards, _deal(plan, blank), timeline, options)
        mails, table = trace_shards(plan.shards, intake, options, learned, shard_size(spark))
        sizes = save_parts(mails, change)
        change.append("sources", table)
        if details is not None:
            change.append(DETAILS, fit_details(details, intake.sources.value.names))
        change.describe(options.to_json(), fresh_state(sizes["documents"]))
    if intake.first_words[-1] > MOST_WORDS:
        warn(f"With over {MOST_WORDS:,} words, the study takes no `add` and no pasted text.")
    counts = (counted(sizes[f"{name}s"], name) for name in ("document", "meme", "mention"))
    note(f"Wrote {', '.join(counts)} and {counted(sizes['flow'], 'flow edge')} to {output}.")
    parts = change.manifest.tables["memes"]
    folder = Place(spark, output).address.rstrip("/")
    return spark.read.parquet(*(literal(f"{folder}/{part}") for part in parts))


def _read(spark: SparkSession, inputs: Sequence[Input], columns: Columns) -> list[Corpus]:
    """Each input has its own columns, ids and habit of writing dates."""

    def read(data: Input) -> Corpus:
        return read_corpus(spark, data if isinstance(data, Files) else [data], columns).timed

    return list(readable(inputs, read, columns))


def _example(corpus: Corpus) -> pl.DataFrame:
    table = as_stored(corpus.example)
    return table if corpus.ids_given else table.cast({"id": pl.String})


def _send(starts: Ints, blank: pl.DataFrame, documents: Documents, first_row: int, _: int) -> Sends:
    table = stack([blank, as_stored(documents.table)])
    rows = pl.int_range(first_row, first_row + len(table), eager=True)
    yield Send("documents", table, shard_of(rows, starts))


def _deal(plan: Plan, blank: pl.DataFrame) -> Mail:
    """Give the documents of each shard, with the columns of `blank` and unique ids."""
    documents = plan.relay(partial(_send, plan.starts, blank))
    inputs = plan.sample.filter(pl.col("row").is_in(plan.starts.tolist()))["corpus"]
    if not all(corpus.ids_given for corpus in plan.corpora):
        nameless = [None if plan.corpora[input].ids_given else input for input in inputs]
        documents = name_documents(plan.shards, documents, nameless)
    return drop_repeats(plan.shards, documents) if len(plan.corpora) > 1 else documents
