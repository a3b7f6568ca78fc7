"""Search an index."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from tantivy import DocAddress, Order, Query

from retold.index.build import LIFT_SCALE, ROW, Opened
from retold.index.facets import Summary, bars, count_hits
from retold.index.fields import Field, query_name
from retold.index.highlight import Pattern, cut_snippet, find_matches
from retold.index.queries import Compiler, any_of, unscored
from retold.index.ranking import cosines
from retold.index.request import Request, Weights
from retold.index.values import facet_query, period
from retold.index.words import Span
from retold.runtime.arrays import Floats
from retold.runtime.errors import InputError, require_choice, require_range

# The mix and cosine score this many of the best hits of each ranking again.
RESCORED = 1000
_HIGHLIGHTS = {"highlights": pl.List(pl.Struct({"start": pl.Int64, "end": pl.Int64}))}


class Page(NamedTuple):
    """Hits, as row numbers and as a table. `total` is None unless a count was asked for."""

    total: int | None
    rows: list[int]
    table: pl.DataFrame


class _Hits(NamedTuple):
    total: int | None
    scores: Sequence[float | None]
    addresses: list[DocAddress]


class Finder:
    """Searches the rows of `table`, whose first column names them. Safe to share among threads.

    Hits show all its columns, with a snippet in place of `text`.
    """

    def __init__(self, index: Opened, table: pl.DataFrame, facets: Sequence[str]) -> None:
        self._index, self._searcher = index, index.searcher
        self._table = table.rechunk()
        self._fields = {field.name: field for field in index.fields}
        prose = [field for field in index.fields if field.kind == "prose"]
        self._defaults = [
            field for field in prose if field.name not in table or table[field.name].count()
        ] or prose
        self.fields = [query_name(field.name) for field in index.fields]
        self.facets = [*dict.fromkeys([*facets, *(f.name for f in index.fields if f.facet)])]

    def _field(self, name: str) -> Field:
        require_choice("field", name, self._fields)
        return self._fields[name]

    def _compile(self, request: Request) -> tuple[Query, list[Pattern]]:
        compiler = Compiler(self._index, self._defaults, request.all_words)
        query = compiler.compile(request.query)
        for name, values in request.filters.items():
            field = self._field(name)
            if values:
                choices = [facet_query(self._index, field, value) for value in values]
                query = query.and_must_match(unscored(any_of(choices)))
        return query, compiler.patterns

    def _values(self, name: str, addresses: list[DocAddress]) -> list[int]:
        return self._searcher.fast_field_values(name, addresses)  # type: ignore[return-value]

    def _best(self, query: Query, limit: int, count: bool, rank: str) -> _Hits:
        weight, scale = (rank, LIFT_SCALE) if rank in self._index.lifts else (None, 1)
        found = self._searcher.search(query, limit, count, weight_by_field=weight)
        hits = found.hits
        return _Hits(found.count, [hit[0] / scale for hit in hits], [hit[1] for hit in hits])  # type: ignore[attr-defined]

    def _by_time(self, query: Query, limit: int, order: str) -> _Hits:
        direction = Order.Asc if order == "oldest" else Order.Desc
        time = self._fields["time"].number
        found = self._searcher.search(query, limit, order_by_field=time, order=direction)
        addresses = [address for _, address in found.hits]
        return _Hits(found.count, [None] * len(addresses), addresses)  # type: ignore[attr-defined]

    def _lifts(self, rank: str, addresses: list[DocAddress]) -> Floats:
        if rank not in self._index.lifts:
            return np.ones(len(addresses))
        weights: Floats = np.array(self._values(rank, addresses), np.float64)
        return np.log2(2 + weights) / LIFT_SCALE

    def _rescored(
        self, query: Query, patterns: list[Pattern], request: Request, limit: int
    ) -> _Hits:
        """Pool the best hits of each ranking that has a say, and let them vote."""
        votes = request.weights._asdict() if request.rank == "mix" else {request.rank: 1.0}
        pool: dict[int, tuple[float, DocAddress]] = {}
        for rank in filter(votes.get, Weights._fields):
            total, lifted, addresses = self._best(query, max(limit, RESCORED), True, rank)
            plain = np.array(lifted) / self._lifts(rank, addresses)
            found = zip(plain.tolist(), addresses, strict=True)
            pool = dict(zip(self._values(ROW, addresses), found, strict=True)) | pool
        rows = sorted(pool)
        scores, addresses = np.array([pool[row][0] for row in rows]), [pool[row][1] for row in rows]
        if request.scoring == "cosine":
            texts = self._table["text"].gather(rows).fill_null("").to_list()
            scores = cosines(patterns, texts, self._holders, len(self._table))
        lifts = sum(vote * self._lifts(rank, addresses) for rank, vote in votes.items())
        scores = (scores * lifts).astype(np.float32)
        best = np.argsort(-scores, stable=True)[:limit]
        return _Hits(total, scores[best].tolist(), [addresses[at] for at in best])

    def _holders(self, word: str) -> int:
        return self._searcher.doc_freq(self._fields["text"].words or "", word)

    def _hits(self, request: Request, count: bool) -> tuple[_Hits, list[Pattern]]:
        query, patterns = self._compile(request)
        size = max(len(self._table), 1)
        limit = min(request.offset + (request.limit or size), size)
        try:
            if request.order != "score":
                return self._by_time(query, limit, request.order), patterns
            if request.rank == "mix" or request.scoring == "cosine":
                return self._rescored(query, patterns, request, limit), patterns
            return self._best(query, limit, count, request.rank), patterns
        except ValueError as error:
            raise _failure(error) from None

    def ranked(self, request: Request) -> list[int]:
        """Give only the row numbers of the hits."""
        return self._values(ROW, self._hits(request, False)[0].addresses[request.offset :])

    def search(self, request: Request, *, count: bool = False) -> Page:
        (total, scores, addresses), patterns = self._hits(request, count)
        rows = self._values(ROW, addresses[request.offset :])
        hits = self._table[pl.Series(rows, dtype=pl.UInt32)]
        at = hits.get_column_index("text")
        texts = [text or "" for text in hits.drop_in_place("text").to_list()]
        cut = list(map(cut_snippet, texts, find_matches(patterns, texts), strict=True))
        hits.insert_column(at, _highlights([spans for _, spans in cut]))
        hits.insert_column(at, pl.Series("snippet", [snippet for snippet, _ in cut], pl.String))
        hits.insert_column(1, pl.Series("score", scores[request.offset :], pl.Float64))
        return Page(total if count else None, rows, hits)

    def highlight(self, query: str, text: str) -> list[Span]:
        """Give the code-point spans of the words that the query matches in any text."""
        return find_matches(self._compile(Request(query))[1], [text])[0]

    @cached_property
    def _time_span(self) -> tuple[int, int] | None:
        times = self._table.select(pl.col(pl.Datetime)).to_series().to_physical()
        return (times.min(), times.max()) if times.count() else None  # type: ignore[return-value]

    def _periods(self, chosen: Sequence[str]) -> dict[str, int]:
        """Give the histogram's bars: over the chosen times, or else over all."""
        if self._time_span is None:
            return {}
        first, last = self._time_span
        if chosen:
            starts = [value.partition("..")[0] for value in chosen]
            ends = [value.rpartition("..")[2] for value in chosen]
            first = max(first, min(period(start)[0] if start else first for start in starts))
            last = min(last, max(period(end)[1] if end else last for end in ends))
        return bars(first, last) if first <= last else {}

    def summarize(
        self, request: Request, *, fields: Sequence[str] | None = None, top: int = 10
    ) -> Summary:
        """Count all hits by the commonest values of each field, and by date."""
        require_range("top", top, 1, 1000)
        query, _ = self._compile(request)
        counted = [self._field(name) for name in (self.facets if fields is None else fields)]
        periods = self._periods(request.filters.get("time", ()))
        try:
            return count_hits(self._searcher, query, counted, top, self._fields["time"], periods)
        except ValueError as error:
            raise _failure(error) from None


def _highlights(matches: list[list[Span]]) -> pl.Series:
    """Polars reads JSON ten times faster than it converts lists of dicts."""
    cells = (",".join([f'{{"start":{a},"end":{b}}}' for a, b in spans]) for spans in matches)
    rows = ",".join([f'{{"highlights":[{cell}]}}' for cell in cells])
    return pl.read_json(f"[{rows}]".encode(), schema=_HIGHLIGHTS).to_series()


def _failure(error: ValueError) -> InputError:
    if isinstance(error, InputError):
        return error
    if "expansions" in str(error):
        return InputError("A wildcard in a phrase matches too many words. Give it more letters.")
    return InputError(f"The search failed ({error}). Remove the study's index folder, and retry.")
