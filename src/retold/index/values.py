"""Queries for whole values, numbers and times."""

import math
import re
from itertools import takewhile

import numpy as np
from tantivy import FieldType, Query

from retold.index.build import Opened
from retold.index.fields import Field
from retold.index.syntax import Range
from retold.runtime.errors import InputError

_TIME = re.compile(r"\d{4}(-\d\d(-\d\d([T ]\d\d(:\d\d(:\d\d(\.\d{1,6})?)?)?Z?)?)?)?", re.ASCII)
_LARGEST = 2**62


def period(text: str) -> tuple[int, int]:
    """Give the first and the last microsecond of a year, month, day, hour, minute or second."""
    try:
        if _TIME.fullmatch(text):
            start = np.datetime64(text.removesuffix("Z"))
            step = np.ones(1, np.int64).view(start.dtype.str.replace("M", "m", 1))[0]
            first, after = np.array([start, start + step], "datetime64[us]").view(np.int64).tolist()
            return first, after - 1
    except ValueError:
        pass
    raise InputError(f"{text!r} is not a time. Write 2013, 2013-02-01 or 2013-02-01T14:05, in UTC.")


def _number(text: str, field: Field) -> float:
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise InputError(f"{field.name} holds numbers, and {text!r} is not one. Write it like 1200.5.")


def _integers(text: str, field: Field) -> tuple[int, int]:
    """Give the first integer that is not before a bound, and the last that is not after it."""
    if field.kind == "time":
        return period(text)
    number = max(-_LARGEST, min(_number(text, field), _LARGEST))
    return math.ceil(number), math.floor(number)


def range_query(index: Opened, field: Field, bounds: Range) -> Query:
    """A time stands for its whole period, so that a range up to 2013 takes in its December."""
    _, low, high, with_low, with_high = bounds
    schema, name = index.schema, field.number or field.value
    if name is None:
        raise InputError("A range needs a field of times, numbers or names, as in time:[a TO b].")
    if low is None and high is None:
        return Query.exists_query(name)
    closed = with_low or low is None, with_high or high is None
    if field.kind in ("count", "time"):
        first, last = -_LARGEST, _LARGEST
        if low is not None:
            first = _integers(low, field)[0] if with_low else _integers(low, field)[1] + 1
        if high is not None:
            last = _integers(high, field)[1] if with_high else _integers(high, field)[0] - 1
        if low and high and _integers(low, field)[0] > _integers(high, field)[1] + (low == high):
            raise InputError("This range ends before it starts. Swap its ends.")
        if first > last:
            return Query.empty_query()
        return Query.range_query(schema, name, FieldType.Integer, first, last)
    if field.kind == "number":
        start, end = (None if text is None else _number(text, field) for text in (low, high))
        if start is not None and end is not None and start > end:
            raise InputError("This range ends before it starts. Swap its ends.")
        return Query.range_query(schema, name, FieldType.Float, start, end, *closed)
    # tantivy has no range over strings.
    pairs = takewhile(lambda pair: pair[0] == pair[1], zip(low or "", high or "", strict=False))
    prefix = "".join(character for character, _ in pairs)
    values = [
        value
        for value, _ in index.searcher.terms_with_prefix(name, prefix)
        if (low is None or low < value or (with_low and low == value))
        and (high is None or value < high or (with_high and value == high))
    ]
    return Query.term_set_query(schema, name, values)


def facet_query(index: Opened, field: Field, value: str) -> Query:
    """Match a value as a facet gives it. Those of counts and times may be ranges: 10..99."""
    if field.value:
        return Query.term_query(index.schema, field.value, value, "basic")
    low, dots, high = value.partition("..")
    return range_query(index, field, Range(0, low or None, (high if dots else low) or None))
