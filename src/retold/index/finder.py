"""Search an index."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import NamedTuple

import polars as pl

from retold.index.build import ROW, Opened
from retold.index.facets import Summary, bars, count_hits
from retold.index.fields import Field, query_name
from retold.index.highlight import Pattern, cut_snippet, find_matches
from retold.index.hits import (
    FIRST_PLACES,
    Hits,
    by_lift,
    by_time,
    by_vote,
    put_origin_first,
    values_at,
)
from retold.index.queries import Compiled, Compiler, any_of, unscored
from retold.index.ranking import cosines
from retold.index.request import Request
from retold.index.values import facet_query, period
from retold.index.words import Span
from retold.runtime.arrays import Floats
from retold.runtime.errors import InputError, require_choice, require_range

_HIGHLIGHTS = {"highlights": pl.List(pl.Struct({"start": pl.Int64, "end": pl.Int64}))}


class Page(NamedTuple):
    """Hits, as row numbers and as a table. `total` is None unless it was asked for."""

    total: int | None
    rows: list[int]
    table: pl.DataFrame


class Finder:
    """Searches the rows of `table`, whose first column names them. Safe to share among threads.

    Hits show all its columns, with a snippet in place of `text`.
    """

    def __init__(self, index: Opened, table: pl.DataFrame, facets: Sequence[str]) -> None:
        self._index, self._searcher = index, index.searcher
        self._table = table.rechunk()
        self._columns, self._text_at = self._table.get_columns(), table.get_column_index("text")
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

    def _compile(self, request: Request) -> Compiled:
        compiled = Compiler(self._index, self._defaults, request.all_words).compile(request.query)
        for name, values in request.filters.items():
            field = self._field(name)
            if values:
                choices = [facet_query(self._index, field, value) for value in values]
                compiled = compiled.narrowed(unscored(any_of(choices)))
        return compiled

    def _cosines(self, patterns: list[Pattern], rows: Sequence[int]) -> Floats:
        texts = self._table["text"].gather(list(rows)).fill_null("").to_list()
        holders = partial(self._searcher.doc_freq, self._fields["text"].words or "")
        return cosines(patterns, texts, holders, len(self._table))

    def _hits(self, request: Request, compiled: Compiled, limit: int) -> Hits:
        """Give at least `limit` hits, if there are so many."""
        index, rank, (query, patterns, *_) = self._index, request.rank, compiled
        if request.order != "score":
            return by_time(index, query, limit, self._fields["time"].number, request.order)
        limit = max(limit, FIRST_PLACES)
        if rank == "mix" or request.scoring == "cosine":
            rescore = partial(self._cosines, patterns) if request.scoring == "cosine" else None
            return by_vote(index, query, limit, request, rescore)
        return by_lift(index, compiled, limit, rank)

    def _page(self, request: Request, compiled: Compiled) -> tuple[list[int], list[float]]:
        size = max(self._table.height, 1)
        page = slice(request.offset, min(request.offset + (request.limit or size), size))
        try:
            scores, addresses = self._hits(request, compiled, page.stop)
        except ValueError as error:
            raise _failure(error) from None
        rows = values_at(self._index, ROW, addresses)
        text, links, flow = request.weights
        if request.rank == "flow" or (request.rank == "mix" and flow > max(text, links)):
            put_origin_first(self._index.origins, rows, scores)
        return rows[page], scores[page]

    def ranked(self, request: Request) -> list[int]:
        """Give only the row numbers of the hits."""
        return self._page(request, self._compile(request))[0]

    def search(self, request: Request, *, count: bool = False) -> Page:
        query, patterns, *_ = compiled = self._compile(request)
        rows, scores = self._page(request, compiled)
        total = self._searcher.search(query, 1).count if count else None  # type: ignore[attr-defined]
        # Column by column, since a frame would wake Polars' threads for these few rows.
        chosen = pl.Series(rows, dtype=pl.UInt32)
        hits, at = [column[chosen] for column in self._columns], self._text_at
        texts = [text or "" for text in hits[at].to_list()]
        cut = list(map(cut_snippet, texts, find_matches(patterns, texts), strict=True))
        hits[at] = pl.Series("snippet", [snippet for snippet, _ in cut], pl.String)
        hits.insert(at + 1, _highlights([spans for _, spans in cut]))
        hits.insert(1, pl.Series("score", scores or [None] * len(rows), pl.Float64))
        return Page(total, rows, pl.DataFrame(hits))

    def highlight(self, query: str, text: str) -> list[Span]:
        """Give the code-point spans of the words that the query matches in any text."""
        return find_matches(self._compile(Request(query)).patterns, [text])[0]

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
        query = self._compile(request).query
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
