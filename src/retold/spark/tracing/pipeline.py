"""All steps of a trace, from the documents in their shards to the parts of a study."""

from typing import NamedTuple

import polars as pl

from retold.memes.rewording.rarity import Statistics
from retold.spark.shards.parcels import Inbox
from retold.spark.shards.sorting import sort_tables
from retold.spark.shards.steps import Mail, Sends, Shards, Shared
from retold.spark.tracing.families import gather_families
from retold.spark.tracing.flow import trace_flow
from retold.spark.tracing.grouping import Grouper
from retold.spark.tracing.intake import Intake
from retold.spark.tracing.links import Linking
from retold.spark.tracing.parts import store
from retold.spark.tracing.ranking import rank_all_memes
from retold.spark.tracing.rewording import Rewordings
from retold.spark.tracing.sources import describe_all_sources
from retold.spark.tracing.statistics import learn_statistics, read_corpus_sentences
from retold.spark.tracing.translations import learn_translations
from retold.study.options import Options
from retold.study.results import memes_table, sources_table


class _Linked(NamedTuple):
    """The mail with all links, that with the `passages` alone, and all that has `parts`."""

    links: Mail
    passages: Mail
    parts: list[Mail]
    statistics: Shared[Statistics]


def _link(shards: Shards, intake: Intake, options: Options, given: Statistics | None) -> _Linked:
    linking = Linking(options, intake.starts, intake.time_starts)
    read = None if options.memes == "shingles" else read_corpus_sentences(shards, intake)
    statistics = shards.share(given or learn_statistics(shards, intake, read) if read else {})
    passages, postings = linking.find_passages(shards, intake, statistics)
    if read is None:
        return _Linked(passages, passages, [passages, postings], statistics)
    if options.rewording.measure == "translation" and not given:
        learned = {"translations": learn_translations(shards, intake, passages)}
        statistics = shards.share(statistics.value | learned)
    rewordings = Rewordings(options.rewording, intake.starts, statistics, read.totals["sentences"])
    indexed, found = rewordings.run(shards, read, intake.texts)
    found = linking.finish_rewordings(shards, intake, found, passages)
    return _Linked(passages + found, passages, [passages, postings, indexed, found], statistics)


def _finish(inbox: Inbox, name: str, table: pl.DataFrame, before: int) -> Sends:
    return store(inbox, name, memes_table(table, before + 1) if name == "memes" else table)


def trace_shards(
    shards: Shards, intake: Intake, options: Options, statistics: Statistics | None, shard_size: int
) -> tuple[list[Mail], pl.DataFrame]:
    """Give all mail that has parts, and the table of sources."""
    links, passages, parts, shared = _link(shards, intake, options, statistics)
    families = gather_families(shards, intake, links, shard_size)
    grouper = Grouper(options, intake.starts, intake.dated, intake.period, shared, intake.sources)
    grouped = shards.run("Grouping memes", grouper, families)
    ranked = rank_all_memes(shards, intake.starts, grouped, passages)
    flow, influence = trace_flow(shards, options.flow, intake, grouped)
    sources, pairs = describe_all_sources(shards, intake.sources, ranked, flow)
    tables = {"mentions": grouped, "variants": grouped, "memes": ranked}
    tables |= {"influence": influence, "source_pairs": pairs}
    mails = [intake.stored, *parts, flow, sort_tables(shards, tables, shard_size, _finish)]
    return mails, sources_table(sources, intake.sources.value.names)
