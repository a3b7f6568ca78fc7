"""Which passages do these texts share?"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from retold.memes.listing import PARTNERS, check_limits, warn_of_blanks
from retold.memes.matching import MIN_WORDS, SHINGLE
from retold.runtime.arguments import checked
from retold.runtime.arrays import Ints
from retold.runtime.progress import note, warn
from retold.spark.corpus import read_corpus
from retold.spark.others import read_other
from retold.spark.session import get_session, plain_errors
from retold.spark.shards.dealing import Plan
from retold.spark.shards.parcels import Send, shard_of
from retold.spark.shards.steps import Mail, Sends
from retold.spark.table import Input, read_pieces
from retold.spark.tasks import map_batches, settle
from retold.spark.tracing.listing import Listing, as_result
from retold.tables.columns import flatten
from retold.tables.documents import Columns, Documents
from retold.tables.pairs import (
    PAIRS_LAYOUT,
    pair_names,
    require_pairs,
    series_columns,
    unknown_names,
    warn_of_left_out,
)
from retold.tables.values import as_names, counted
from retold.text.words import split_words


@checked
def passages(
    data: Input,
    *,
    pairs: Input | None = None,
    against: Input | None = None,
    against_text: str | None = None,
    against_id: str | None = None,
    min_words: int = MIN_WORDS,
    shingle: int = SHINGLE,
    across: str | None = None,
    partners: int = PARTNERS,
    reworded: bool | None = None,
    with_text: bool = False,
    text: str | None = None,
    id: str | None = None,
    time: str | None = None,
    source: str | None = None,
    where: str | None = None,
    date_order: str | None = None,
    html: bool = False,
    master: str | None = None,
) -> DataFrame:
    """List shared passages, with the options and the rows of `retold.passages`."""
    check_limits(shingle, min_words, partners)
    reworded = pairs is not None if reworded is None else reworded
    listing = Listing(min(shingle, min_words), min_words, partners, reworded, with_text)
    spark = get_session(master, data)
    with plain_errors():
        columns = Columns(text, id, time, source, where, date_order, html)
        corpus = read_corpus(spark, [data], columns)
        others = read_other(against, Columns(against_text, against_id), corpus)
        corpora = [corpus] if others is None else [others, corpus]
        tables = [pl.DataFrame(schema=each.source.schema) for each in corpora]
        series = series_columns(tables, across, source)
        plan = Plan.of(corpora)
        mail = plan.deal(partial(_deal, plan.starts, series))
        counts = mail.collect("counts").take("counts").sum()
        documents, first_row = mail.only("documents"), others.count if others else 0
        if pairs is None:
            lenders = int(shard_of(np.array([first_row]), plan.starts)[0]) if others else None
            links = listing.search(plan, documents, lenders, counts["words"].item())
        else:
            chosen = _read_pairs(pairs, documents, first_row, where, across=bool(series))
            links = listing.compare(chosen, documents)
        links = settle(links) if pairs is not None or reworded else links
        warn_of_blanks(counts["blank"].item())
        if found := links.count():
            note(f"Found {counted(found, 'passage')}.")
        else:
            lift = ", or give --across id" * bool(series)
            warn(f"No passages. Lower --shingle and --min-words{lift}.")
        ids = corpus.id_type, corpora[0].id_type
        return settle(as_result(links, ids, swap=pairs is None and not others, with_text=with_text))


def _deal(
    starts: Ints, series: Sequence[str], documents: Documents, first_row: int, corpus: int
) -> Sends:
    rows = pl.int_range(first_row, first_row + len(documents), dtype=pl.Int32, eager=True)
    table = pl.DataFrame(
        {"row": rows, "id": documents.ids.cast(pl.String), "text": documents.texts}
    )
    if series:  # A row without a series is in one of its own.
        names = as_names(flatten(documents.original)[series[corpus]])
        table = table.with_columns(series=pl.when(names.is_not_null()).then(names.hash()))
        table = table.with_columns(pl.col("series").fill_null(pl.col("row").cast(pl.UInt64)))
    yield Send("documents", table, shard_of(rows, starts))
    sizes = np.diff(split_words(documents.texts).offsets)
    yield Send("counts", pl.DataFrame({"blank": [(sizes == 0).sum()], "words": [sizes.sum()]}))


def _read_pairs(
    data: Input, documents: Mail, first_row: int, where: str | None, *, across: bool
) -> DataFrame:
    """Give each distinct pair's two rows. Those of b come before `first_row`, unless it is zero."""
    table = read_pieces(documents.parcels.sparkSession, [data], PAIRS_LAYOUT)
    require_pairs(table.height)
    pair_names(pl.DataFrame(schema=table.schema))
    pairs = table.map(
        lambda piece, at: pair_names(piece).with_row_index("at", at), "at long, a string, b string"
    ).where("a is not null or b is not null")
    series = "series" if across else "row"
    known = documents.rows("documents", "row int, id string" + ", series long" * across)
    known = map_batches(
        known,
        lambda batch: batch.select("row", name=as_names(batch["id"]), series=series),
        "row int, name string, series long",
    )
    # Ids that differ only in spacing or accent form are one name here, and the first has it.
    for side, rows in (("a", f"row >= {first_row}"), ("b", f"row < {first_row or 2**31}")):
        firsts = known.where(rows).groupBy("name").agg(sql.min(sql.struct("row", "series")))
        pairs = pairs.join(firsts.toDF(side, f"{side}_found").hint("merge"), side, "left")
    pairs = settle(pairs)
    for side in "ab" * (where is None):
        unknown = pairs.where(f"{side}_found is null")
        [(count, example)] = unknown.agg(sql.count("*"), sql.min_by(side, "at")).collect()
        if count:
            raise unknown_names(side, count, example)
    chosen = pairs.where("a_found.row != b_found.row").select("a_found", "b_found").distinct()
    warn_of_left_out(table.height - chosen.count(), where)
    chosen = chosen.where("a_found.series != b_found.series")
    return chosen.selectExpr("a_found.row as a", "b_found.row as b")
