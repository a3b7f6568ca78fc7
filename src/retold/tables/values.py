"""A column's cells as text, names or numbers."""

import polars as pl

from retold.runtime.errors import InputError

# Past this, a float no longer holds every whole number.
_EXACT_IN_FLOAT = 2**53
# Outer spaces, or any but the letters of the larger scripts, which composing leaves as they are.
_MAY_CHANGE = (
    r"^\s|\s$|[^\x00-\u02ff\u0388-\u0481\u05d0-\u05ea\u0621-\u064a\u30a0-\u30ff\u4e00-\ud7a3]"
)


def whole_as_integers(column: pl.Series) -> pl.Series:
    """Undo what pandas and spreadsheets do to a column of whole numbers."""
    if not column.dtype.is_float():
        return column
    column = column.fill_nan(None)
    whole = (column == column.floor()) & (column.abs() <= _EXACT_IN_FLOAT)
    return column.cast(pl.Int64) if whole.all() else column


def as_text(column: pl.Series) -> pl.Series:
    """Strings as they are, and null for an empty cell."""
    if column.dtype.is_nested() or column.dtype.is_object():
        raise InputError(f"Column {column.name!r} holds lists or objects. Choose one of text.")
    try:
        text = whole_as_integers(column).cast(pl.String)
    except pl.exceptions.PolarsError:
        raise InputError(
            f"Column {column.name!r} cannot be read as text. Make it strings."
        ) from None
    empty = text.str.len_bytes() == 0
    return text.set(empty, None) if empty.any() else text


def as_names(column: pl.Series) -> pl.Series:
    """Strings that are equal if they look equal: no outer spaces, and one form of each accent."""
    names = as_text(column)
    # Few names need either, and looking is several times cheaper than rewriting.
    if (rows := names.str.contains(_MAY_CHANGE).arg_true()).is_empty():
        return names
    tidied = names.gather(rows).str.strip_chars().str.normalize("NFC")
    return as_text(names.clone().scatter(rows, tidied))


def as_numbers(column: pl.Series) -> pl.Series:
    """Floats, and null for a cell that is no number. 1,234.5 and 1.234,5 are both understood."""
    if column.dtype.is_nested():
        raise InputError(f"Column {column.name!r} holds lists or objects. Choose one of numbers.")
    if column.dtype != pl.String:
        return column.cast(pl.Float64, strict=False).fill_nan(None)
    numbers = column.cast(pl.Float64, strict=False).fill_nan(None)
    if numbers.null_count() == column.null_count():
        return numbers
    text = column.str.normalize("NFKC").str.replace_all(r"[\s']", "")
    with_point, with_comma = _parse(text, ".", ","), _parse(text, ",", ".")
    if with_point.null_count() == with_comma.null_count():
        unclear = column.filter(with_point != with_comma)
        if unclear.len():
            raise InputError(
                f"In column {column.name!r}, {unclear[0]!r} may have a decimal comma or a "
                "thousands comma. Save it with decimal points and without thousands marks."
            )
    return min(with_point, with_comma, key=pl.Series.null_count)


def _parse(text: pl.Series, decimal: str, thousands: str) -> pl.Series:
    grouped = text.str.contains(rf"^[+-]?[1-9]\d{{0,2}}([{thousands}]\d{{3}})+([{decimal}]\d*)?$")
    plain = text.str.replace_all(thousands, "", literal=True).zip_with(grouped, text)
    misplaced = plain.str.contains(thousands, literal=True)
    numbers = plain.str.replace(decimal, ".", literal=True).cast(pl.Float64, strict=False)
    return numbers.set(misplaced, None).fill_nan(None)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def count_rows(count: int) -> str:
    return counted(count, "row")


def first_marked(column: pl.Series, marks: pl.Series) -> str:
    """The first marked cell, for a message."""
    row = marks.arg_true()[0]
    return f"{str(column[row] or '')[:60]!r} (data row {row + 1:,})"


def some_of(values: pl.Series) -> str:
    """The first few values, for a message."""
    more = f" and {len(values) - 5:,} more" if len(values) > 5 else ""
    return ", ".join(repr(str(value)[:60]) for value in values.head(5)) + more
