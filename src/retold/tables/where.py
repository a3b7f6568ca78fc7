"""Choose rows by an SQL condition."""

import re
from collections.abc import Callable, Mapping
from itertools import accumulate, islice, product

import polars as pl

from retold.runtime.errors import InputError, cause_of
from retold.runtime.limits import DEEPEST_CONDITION, MOST_OPERATORS
from retold.tables.columns import find_column, require_column
from retold.tables.times import format_time
from retold.tables.values import as_numbers, as_text, count_rows

_MOST_READINGS = 256
_ROW = "row number"
_STRING = re.compile(r"'[^']*'")
# USER is a function in SQL, but here it is always a column.
_BARE_USER = re.compile(r"""('[^']*'|"[^"]*")|\buser\b""", re.IGNORECASE)
_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|--.*""")
_OPERATOR = re.compile(r"(?i)\b(?:and|x?or|is|i?like|in|when)\b|[\w)\]]\s*[-+*/%|&^~!<>=:]")


class NoMatch(InputError):
    """There is no row, or none that meets the condition, which a series may put up with."""


def _readings(column: pl.Series) -> list[pl.Series]:
    """The types that a column may be meant as, the likeliest first: CSV has only strings."""
    if column.dtype.is_numeric():
        return [column, as_text(column)]
    if column.dtype != pl.String:
        return [column]
    words = column.str.strip_chars().str.to_lowercase()
    truths = words.replace_strict({"true": True, "false": False}, default=None)
    typed = [words.cast(pl.Int64, strict=False), words.cast(pl.Float64, strict=False), truths]
    return [*[values for values in typed if values.count() == column.count()][:1], column]


def _time_readings(
    name: str, condition: str, column: pl.Series, times: pl.DataFrame
) -> list[pl.Series]:
    # SQL would compare a time with a bare number as microseconds, which no one means.
    if re.search(
        rf'(?i)\b{re.escape(name)}"?\s*([<>=!]+|(not\s+)?(between|in\s*\())\s*\d', condition
    ):
        numbers = as_numbers(column) if not column.dtype.is_temporal() else column.clear()
        return [numbers if numbers.count() == column.count() else times["time"].dt.year()]
    return [times["time"].dt.replace_time_zone(None), times.select(format_time()).to_series()]


def _check_condition(condition: str) -> None:
    """Past the limits Polars stalls or overflows its stack. For a subquery it would open files."""
    if not condition.isascii() and re.search("[\ud800-\udfff]", condition):
        raise InputError(
            "--where is not valid UTF-8. Set the terminal to UTF-8, and type it again."
        )
    bare = _QUOTED.sub(" x ", condition)
    if re.search(r"(?i)\bselect\b|\(\s*from\b", bare):
        raise InputError("--where takes no subquery. List the values, as in id IN (1, 2).")
    if len(_OPERATOR.findall(bare)) > MOST_OPERATORS:
        raise InputError(
            f"--where may have {MOST_OPERATORS} operators. Write many values as id IN (1, 2)."
        )
    steps = (1 if bracket in "([" else -1 for bracket in re.findall(r"[()\[\]]", bare))
    if max(accumulate(steps), default=0) > DEEPEST_CONDITION:
        raise InputError(f"--where may be nested {DEEPEST_CONDITION} deep. Use fewer brackets.")


def matching_rows(
    frame: pl.DataFrame,
    condition: str | None,
    roles: Mapping[str, str | None],
    times: Callable[[], pl.DataFrame] | None = None,
) -> pl.Series:
    """Mark the rows that meet the condition. It may call a column by its role, such as time."""
    if condition is None:
        return pl.repeat(True, frame.height, eager=True)
    _check_condition(condition)
    if date := re.search(r"\d{4}-\d\d-\d\d", _STRING.sub("", condition)):
        raise InputError(f"--where needs single quotes around a date: '{date[0]}'.")
    condition = _BARE_USER.sub(lambda found: found[1] or '"user"', condition)
    try:
        names = list(dict.fromkeys(pl.sql_expr(condition).meta.root_names()))
    except pl.exceptions.PolarsError as error:
        raise _refusal(error) from None
    choices = [[pl.int_range(frame.height, eager=True).alias(_ROW)]]
    for name in names:
        found = find_column(frame, [name]) or roles.get(name.lower())
        column = frame[
            found or require_column(frame, [name], name, "--where (text takes 'single quotes')")
        ]
        if times and column.name == roles.get("time"):
            readings = _time_readings(name, condition, column, times())
        else:
            readings = _readings(column)
        choices.append([values.alias(name) for values in readings])
    errors = []
    for columns in islice(product(*choices), _MOST_READINGS):
        try:
            rows = pl.DataFrame(columns).sql(f"SELECT * FROM self WHERE ({condition}\n)")[_ROW]
        except pl.exceptions.PolarsError as error:
            errors.append(error)
            continue
        if rows.is_empty():
            raise NoMatch(f"None of the {count_rows(frame.height)} meets --where. Loosen it.")
        return pl.repeat(False, frame.height, eager=True).scatter(rows, True)
    raise _refusal(errors[0])


def _refusal(error: Exception) -> InputError:
    return InputError(
        f"--where cannot be applied ({cause_of(error)}). Write an SQL condition, such as "
        "\"language = 'English' AND TRY_CAST(likes AS DOUBLE) > 5\"."
    )
