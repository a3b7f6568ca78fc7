"""Read judged queries: TREC's topics and qrels, or tables."""

import os
import re
from pathlib import Path
from typing import NamedTuple

import polars as pl

from retold.index.syntax import as_plain_words
from retold.runtime.errors import InputError
from retold.runtime.progress import warn
from retold.tables.columns import find_column, require_column
from retold.tables.content import as_utf8, read_content, split_suffix
from retold.tables.header import Layout
from retold.tables.read import Source, read_table
from retold.tables.values import as_names, as_numbers, count_rows

_QUERY = ("query", "qid", "query_id", "topic")
_DOCUMENT = ("document", "docno", "doc_id", "corpus_id", "id")
_RELEVANCE = ("relevance", "rel", "grade", "score")
_QUERY_ID = ("id", "qid", "query_id", "topic")
_QUERY_TEXT = ("query", "text", "title")
_TABLES = (".csv", ".jsonl", ".ndjson", ".json", ".parquet", ".arrow", ".xlsx")
_QREL = re.compile(r"(\S+)\s+Q?\d+\s+(\S.*?)\s+(-?\d+(?:\.\d+)?)")
_TOPIC = re.compile(
    r"<num>\s*(?:Number:)?\s*([^<\s]+).*?<title>\s*(?:Topic:)?([^<]*)", re.DOTALL | re.IGNORECASE
)


class Judged(NamedTuple):
    """A query, and the grade of each document that is relevant to it."""

    query: str
    grades: dict[str, float]


def _lines(data: Source) -> list[str]:
    """Give a text file's lines, or none if it is plainly a table."""
    if not isinstance(data, str | os.PathLike) or split_suffix(Path(data))[0] in _TABLES:
        return []
    try:
        text = as_utf8(read_content(Path(data))).decode()
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", "it is not text")
        raise InputError(f"Cannot read {data}: {cause}. Check the path.") from None
    return [line.strip() for line in text.splitlines() if line.strip()]


def _read_grades(data: Source) -> pl.DataFrame:
    lines = _lines(data)
    if lines and _QREL.fullmatch(lines[0]):
        rows = []
        for line in lines:
            if not (found := _QREL.fullmatch(line)):
                raise InputError(f"{line[:60]!r} in {data} is not: query 0 document relevance.")
            rows.append(found.groups())
        table = pl.DataFrame(rows, ["query", "document", "relevance"], orient="row")
    else:
        table = read_table(data, Layout([*_QUERY, *_DOCUMENT]))
    grade = find_column(table, _RELEVANCE)
    grades = pl.select(
        query=as_names(table[require_column(table, _QUERY)]),
        document=as_names(table[require_column(table, _DOCUMENT)]),
        grade=as_numbers(table[grade]) if grade else 1.0,
    )
    if broken := len(grades) - len(grades.drop_nulls().filter(pl.col("grade").is_finite())):
        raise InputError(
            f"The judgements have {count_rows(broken)} without a query, a document or a "
            "relevance that is a number. Fill them in."
        )
    return grades


def _read_queries(data: Source) -> list[tuple[str, str]]:
    lines = _lines(data)
    if topics := _TOPIC.findall("\n".join(lines)):
        return [(name, as_plain_words(title)) for name, title in topics]
    if lines:
        # A header becomes a query that nobody judged, which does no harm.
        parts = (line.split("\t" if "\t" in line else None, 1) for line in lines)
        return [(name.strip(), "".join(text)) for name, *text in parts]
    table = read_table(data, Layout([*_QUERY_ID, *_QUERY_TEXT]))
    names = as_names(table[require_column(table, _QUERY_ID)]).fill_null("")
    texts = as_names(table[require_column(table, _QUERY_TEXT)]).fill_null("")
    return list(zip(names, texts, strict=True))


def _unpadded(name: str) -> str:
    """TREC's topic 051 is judged as 51."""
    return name.lstrip("0") if name.isdecimal() else name


def read_judged(judgements: Source, queries: Source | None, *, plain: bool = False) -> list[Judged]:
    """Without `queries`, the judgements hold each query's text. `plain` turns its syntax off."""
    grades: dict[str, dict[str, float]] = {}
    for name, document, grade in _read_grades(judgements).iter_rows():
        relevant = grades.setdefault(name, {})
        if grade > 0:
            relevant[document] = max(grade, relevant.get(document, 0))
    if queries is None:
        if grades and all(re.fullmatch(r"\D{0,6}\d+", name) for name in grades):
            warn("The judged queries look like ids. If they are, give their texts with --queries.")
        texts = {name: name for name in grades}
    else:
        given = {_unpadded(name): text for name, text in _read_queries(queries)}
        texts = {name: given.get(_unpadded(name), "").strip() for name in grades}
    if missing := [name for name, text in texts.items() if not text]:
        raise InputError(f"Query {missing[0]!r} is judged, but the queries give no text for it.")
    judged = [
        Judged(as_plain_words(texts[name]) if plain else texts[name], relevant)
        for name, relevant in grades.items()
        if relevant
    ]
    if not judged:
        raise InputError("No document is judged relevant. Give some a relevance above 0.")
    if left_out := len(grades) - len(judged):
        warn(f"Left out {left_out:,} of {len(grades):,} queries, which have no relevant document.")
    return judged
