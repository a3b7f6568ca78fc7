"""Which texts are the same text?"""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from retold.api.deduplication import Deduplication
from retold.api.engines import on_spark
from retold.api.others import read_other
from retold.knn.copies import collapse
from retold.knn.duplicates import Rules, find_duplicates, note_outcome
from retold.knn.preference import PREFERENCES, best_first, merits
from retold.runtime.arguments import checked
from retold.runtime.arrays import Ints
from retold.runtime.errors import InputError, require_choice
from retold.runtime.threads import use_threads
from retold.tables.content import split_suffix
from retold.tables.documents import Columns, Documents, read_documents
from retold.tables.read import Source
from retold.tables.write import check_output, write_table
from retold.text.footprint import DEDUPE
from retold.text.normalize import Cleaning

if TYPE_CHECKING:
    from retold.spark.jobs.dedupe import SparkDeduplication

# An alias is evaluated late, so the signature can be read without PySpark.
type Result = Deduplication | SparkDeduplication


@checked
def dedupe(
    data: Source,
    *,
    metric: str = "jaccard",
    threshold: float = 0.8,
    shingle: str | None = None,
    link: str = "representative",
    prefer: str = "earliest",
    protect: str | None = None,
    against: Source | None = None,
    against_text: str | None = None,
    against_id: str | None = None,
    exact: bool = False,
    normalize: bool = False,
    strip_tags: bool = False,
    mask_numbers: bool = False,
    keep: str | PathLike[str] | None = None,
    clusters: str | PathLike[str] | None = None,
    text: str | None = None,
    id: str | None = None,
    time: str | None = None,
    source: str | None = None,
    where: str | None = None,
    date_order: str | None = None,
    html: bool = False,
    threads: int | None = None,
    seed: int = 0,
    engine: str = "local",
    master: str | None = None,
) -> Result:
    """Group near duplicates, each verified against the representative of its cluster.

    The result has `.table` (id, representative, score), `.kept`, `.clusters` and `.weakest()`.
    `keep` and `clusters` are paths to write those two tables to. Rows that match a text of
    `against` join no cluster, and are not kept.
    """
    rules = Rules(metric, threshold, shingle, link, protect, exact, seed)
    require_choice("prefer", prefer, PREFERENCES)
    if protect and mask_numbers:
        raise InputError("--mask-numbers hides what --protect numbers compares. Give one of them.")
    cleaning = Cleaning(normalize, strip_tags, mask_numbers)
    columns = Columns(text, id, time, source, where, date_order, html)
    own = Columns(against_text, against_id)
    if on_spark(engine, master, data):
        from retold.spark.jobs.dedupe import deduplicate
        from retold.spark.near.inputs import reading
        from retold.spark.output import write_frame

        def locally(documents: Documents) -> pl.DataFrame:
            return _deduplicate(documents, prefer, None, cleaning, rules).table

        tables, outputs = [(data, columns), (against, own)], [keep, clusters]
        with (
            use_threads(threads),
            reading(master, tables, outputs, verbatim=_is_json(keep)) as inputs,
        ):
            found = deduplicate(inputs, prefer, cleaning, rules, locally)
            if keep is not None:
                write_frame(found.kept_as_written, keep)
            if clusters is not None:
                write_frame(found.clusters_frame, clusters)
        return found
    check_outputs([keep, clusters], [data, against])
    with use_threads(threads):
        documents = read_documents(data, columns, verbatim=_is_json(keep))
        held_out = read_other(against, own, documents, columns, repeated_ids=True)
        result = _deduplicate(documents, prefer, held_out, cleaning, rules)
        if keep is not None:
            write_table(result.kept_as_written, keep)
        if clusters is not None:
            write_table(result.clusters, clusters)
    return result


def _is_json(path: str | PathLike[str] | None) -> bool:
    return path is not None and split_suffix(Path(path))[0] in (".jsonl", ".json")


def check_outputs(outputs: list[str | PathLike[str] | None], inputs: list[Source | None]) -> None:
    for position, path in enumerate(outputs):
        check_output(path, [*inputs, *outputs[:position]])


def _preference(documents: Documents, prefer: str) -> Ints:
    rows = merits(documents, prefer).with_columns(row=pl.int_range(pl.len()))
    return best_first(rows, prefer)["row"].to_numpy()


def _deduplicate(
    documents: Documents, prefer: str, held_out: Documents | None, cleaning: Cleaning, rules: Rules
) -> Deduplication:
    order = _preference(documents, prefer)
    # Held-out texts come first, so that each stands for its exact copies in the input.
    held = documents.texts.clear() if held_out is None else held_out.texts
    copies = collapse(cleaning.apply(pl.concat([held, documents.texts.gather(order)])))
    DEDUPE.require(copies.distinct)
    found = find_duplicates(copies.distinct, copies.first_rows < len(held), rules)

    # Places count through the held-out texts, and then through the rows in order of preference.
    places, scores = np.arange(order.size) + len(held), np.ones(order.size)
    of_row = copies.of_row[len(held) :]
    written = of_row >= 0
    places[written] = copies.first_rows[found.leaders[of_row[written]]]
    scores[written] = found.scores[of_row[written]]
    back = np.empty_like(order)
    back[order] = np.arange(order.size)
    places, scores = places[back], scores[back]
    leaders = np.concatenate([np.full(len(held), -1), order])[places]

    table = pl.DataFrame(
        {"id": documents.ids, "representative": _pick(documents.ids, leaders), "score": scores}
    )
    if held_out is not None:
        table = table.with_columns(against=_pick(held_out.ids, np.where(leaders < 0, places, -1)))
    sizes = np.bincount(leaders[leaders >= 0])
    note_outcome(
        leaders.size,
        int(sizes.sum() - np.count_nonzero(sizes)),
        int(np.count_nonzero(sizes > 1)),
        overlaps=None if held_out is None else int(np.count_nonzero(leaders < 0)),
        blank=int(np.count_nonzero(~written)),
    )
    return Deduplication(table, documents, leaders)


def _pick(ids: pl.Series, positions: Ints) -> pl.Series:
    return ids.gather(pl.Series(positions).replace(-1, None))
