"""Count hits by value and by date."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from tantivy import Query, Searcher

from retold.index.fields import Field
from retold.runtime.errors import InputError

type Counts = list[tuple[str, int]]

MOST_BARS = 100
_SIZES = {"1": 0, "2..9": 2, "10..99": 10, "100..999": 100, "1000..": 1000}
_BARS = (("m", 1), ("h", 1), ("D", 1), ("M", 1), ("Y", 1), ("Y", 10), ("Y", 100))
_EPOCH_YEAR = 1970


class Summary(NamedTuple):
    """Each value, and each bar of the histogram, can be given back as a filter."""

    facets: dict[str, Counts]
    histogram: Counts


def bars(first: int, last: int) -> dict[str, int]:
    """Cut the time between two microseconds into calendar periods. Give their names and starts."""
    for unit, width in _BARS:
        dtype = np.dtype(f"datetime64[{unit}]")
        low, high = np.array([first, last], "datetime64[us]").astype(dtype).view(np.int64)
        low -= (low + _EPOCH_YEAR) % width
        if high - low < MOST_BARS * width:
            break
    starts = np.arange(low, high + 1, width).view(dtype)
    names = starts.astype(str).tolist()
    if width > 1:
        names = [f"{name}..{int(name) + width - 1:04}" for name in names]
    return dict(zip(names, starts.astype("datetime64[us]").view(np.int64).tolist(), strict=True))


def _ranges(field: Field, starts: dict[str, int]) -> dict[str, Any]:
    ranges: list[dict[str, Any]] = [{"key": key, "from": start} for key, start in starts.items()]
    for earlier, later in pairwise(ranges):
        earlier["to"] = later["from"]
    return {"range": {"field": field.number, "ranges": ranges}}


def _aggregation(field: Field, top: int) -> dict[str, Any]:
    if field.kind == "count":
        return _ranges(field, _SIZES)
    if field.value is None:
        raise InputError(f"The field {field.name} has no values to count. Choose another.")
    return {"terms": {"field": field.value, "size": top}}


def count_hits(
    searcher: Searcher,
    query: Query,
    fields: Sequence[Field],
    top: int,
    time: Field,
    periods: dict[str, int],
) -> Summary:
    wanted = {field.prefix: _aggregation(field, top) for field in fields}
    if periods:
        wanted["histogram"] = _ranges(time, periods)
    found = {
        name: {str(bucket["key"]): bucket["doc_count"] for bucket in result["buckets"]}
        for name, result in searcher.aggregate(query, wanted).items()
    }
    facets = {}
    for field in fields:
        counts = found[field.prefix]
        values = sorted(counts, key=lambda value: (-counts[value], value))
        shown = _SIZES if field.kind == "count" else values
        facets[field.name] = [(value, counts[value]) for value in shown if counts.get(value)]
    return Summary(facets, [(name, found["histogram"].get(name, 0)) for name in periods])
