"""Which passages do these texts share?"""

import numpy as np
import polars as pl

from retold.api.others import read_other
from retold.memes.listing import Listing
from retold.memes.matching import MIN_WORDS, SHINGLE
from retold.memes.spans import cut_spans
from retold.runtime.arguments import checked
from retold.runtime.arrays import Ids
from retold.runtime.errors import InputError, require_range
from retold.runtime.progress import note, warn
from retold.runtime.threads import use_threads
from retold.tables.columns import find_column, flatten, list_columns, plain_name
from retold.tables.documents import USUAL_NAMES, Columns, Documents, read_documents
from retold.tables.header import Layout
from retold.tables.read import Source, read_table
from retold.tables.values import as_names, count_rows, counted
from retold.text.words import split_words

PARTNERS = 20
_LONGEST_SHINGLE = 100
_MOST = 10**9
# Our own, those of `neighbors`, and those of rows without a header.
_PAIR_COLUMNS = [("a", "b"), ("id", "neighbor"), ("column_1", "column_2")]


@checked
def passages(
    data: Source,
    *,
    pairs: Source | None = None,
    against: Source | None = None,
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
    threads: int | None = None,
) -> pl.DataFrame:
    """List shared passages: a, a_start, a_end, b, b_start, b_end, score and words.

    Compares the documents with each other, or with those of `against`, or only as the columns a
    and b of `pairs` say. `reworded` also finds shuffled, rephrased and summarised text; it is on
    by default with `pairs`. Offsets are code points, end exclusive.
    """
    require_range("min-words", min_words, 1, _MOST)
    require_range("shingle", shingle, 1, _LONGEST_SHINGLE)
    require_range("partners", partners, 1, _MOST)
    with use_threads(threads):
        columns = Columns(text, id, time, source, where, date_order, html)
        documents = read_documents(data, columns)
        others = (
            read_other(against, Columns(against_text, against_id), documents, columns) or documents
        )
        tables = [documents] if against is None else [others, documents]
        texts = pl.concat([table.texts for table in tables])
        first_row = len(texts) - len(documents)
        across, series = _series(tables, across, source)
        listing = Listing(
            texts,
            split_words(texts),
            shingle=min(shingle, min_words),
            min_words=min_words,
            partners=partners,
            reworded=pairs is not None if reworded is None else reworded,
            pairs=None if pairs is None else _read_pairs(pairs, documents, others, where),
            series=series,
            references=first_row or None,
        )
        _summarise(listing, across)
        links = listing.links

    if pairs is None and against is None:  # The earlier row reads best first.
        links = links.rename(lambda name: {"a": "b", "b": "a"}.get(name[0], name[0]) + name[1:])
    links = links.sort("a", "b", "a_start", "b_start")
    result = links.select(
        documents.ids.gather(links["a"] - first_row).alias("a"),
        pl.col("a_start", "a_end").cast(pl.Int64),
        others.ids.gather(links["b"]).alias("b"),
        pl.col("b_start", "b_end").cast(pl.Int64),
        "score",
        pl.col("words").cast(pl.Int64),
    )
    return result.with_columns(_wording(texts, links, side) for side in "ab" if with_text)


def _wording(texts: pl.Series, links: pl.DataFrame, side: str) -> pl.Series:
    spans = links.select(row=side, start=f"{side}_start", end=f"{side}_end")
    return cut_spans(texts, spans).alias(f"{side}_text")


def _series(
    tables: list[Documents], across: str | None, source: str | None
) -> tuple[str | None, Ids | None]:
    """Number each row's series. A row with none is in a series of its own."""
    if across in ("id", ""):
        return None, None
    names = [across or "series"]
    if plain_name(names[0]) == "source":
        names = [*filter(None, [source]), *USUAL_NAMES["source"]]
    values = []
    for table in tables:
        cells = flatten(table.original)
        if column := find_column(cells, names):
            values.append(as_names(cells[column]))
        elif across is None:
            return None, None
        else:
            place = "The input" if table is tables[-1] else "--against"
            raise InputError(
                f"{place} has no column {across!r}. Give --across one of: {list_columns(cells)}."
            )
    if across is None:
        note("Comparing only documents of different series. Give --across id to compare all.")
    ranks = pl.concat(values).rank("dense")
    alone = np.arange(len(ranks)) + len(ranks) + 1
    numbers = np.where(ranks.is_null().to_numpy(), alone, ranks.fill_null(0).to_numpy())
    return across or "series", numbers.astype(np.int32)


def _read_pairs(pairs: Source, documents: Documents, others: Documents, where: str | None) -> Ids:
    """Give each distinct pair's two rows, counting a reference collection's rows first."""
    table = read_table(pairs, Layout(["a", "b", "id", "neighbor"]))
    if table.is_empty():
        raise InputError("--pairs has no rows. Give at least one pair of ids, as columns a and b.")
    ends = zip("ab", _pair_columns(table), strict=True)
    names = pl.DataFrame({side: as_names(table[column]) for side, column in ends})
    rows = {}
    for side, known in (("a", documents), ("b", others)):
        # Ids that differ only in spacing or accent form are one name here, and the first has it.
        ids = as_names(known.ids).alias(side).to_frame().with_row_index().unique(side, keep="first")
        rows[side] = names.join(ids, on=side, how="left", maintain_order="left")["index"]
        unknown = names[side].filter(rows[side].is_null() & ~_is_blank(names))
        if len(unknown) and where is None:
            raise InputError(
                f"In {count_rows(len(unknown))} of --pairs, {side} names no document, as in "
                f"{(unknown[0] or '')[:60]!r}. Check the pairs, or name the id column with --id."
            )
    chosen = pl.DataFrame(rows).drop_nulls().unique(maintain_order=True)
    if others is not documents:
        chosen = chosen.with_columns(pl.col("a") + len(others))
    chosen = chosen.filter(pl.col("a") != pl.col("b"))
    if left_out := len(names) - len(chosen):
        reasons = "blank, repeated, or of a document with itself" + ", or outside --where" * bool(
            where
        )
        warn(f"Left out {count_rows(left_out)} of --pairs: {reasons}.")
    return chosen.cast(pl.Int32).to_numpy()


def _pair_columns(table: pl.DataFrame) -> tuple[str, str]:
    for first, second in _PAIR_COLUMNS:
        if (a := find_column(table, [first])) and (b := find_column(table, [second])):
            return a, b
    raise InputError(
        f"--pairs needs a header that names the columns a and b. It has: {list_columns(table)}."
    )


def _is_blank(names: pl.DataFrame) -> pl.Series:
    return names["a"].is_null() & names["b"].is_null()


def _summarise(listing: Listing, across: str | None) -> None:
    if blank := np.count_nonzero(listing.words.digests == 0):
        warn(f"Found no words to compare in {count_rows(int(blank))}.")
    links = listing.links
    if links.is_empty():
        warn(f"No passages. {listing.explain_empty(across)}")
        return
    involved = pl.concat([links["a"], links["b"]]).n_unique()
    found = counted(len(links), "passage")
    note(f"Found {found}, in {involved:,} of {len(listing.texts):,} documents.")
    if listing.reached_partner_limit():
        note(
            "Where many documents share a passage, each is paired with the first and the "
            f"{listing.partners:,} before it. Raise --partners for more pairs."
        )
