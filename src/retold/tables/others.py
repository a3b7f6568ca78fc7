"""The columns of the second table that --against names."""

import re
from collections.abc import Callable

import polars as pl

from retold.runtime.errors import InputError
from retold.runtime.progress import warn
from retold.tables.columns import find_column, flatten
from retold.tables.documents import ALL_NAMES, Columns, find_roles
from retold.tables.header import Layout
from retold.tables.texts import find_text, text_parts


def require_other(data: object, own: Columns) -> bool:
    if data is None and own != Columns():
        raise InputError("--against-text and --against-id need --against, to name the table.")
    return data is not None


def other_layout(own: Columns, text: str, columns: Columns) -> Layout:
    given = [own.text, own.id, text, columns.id, *text_parts(own.text or text)]
    return Layout([*filter(None, given), *ALL_NAMES])


def read_like[T](
    read: Callable[[Columns], T], top: pl.DataFrame, own: Columns, text: str, columns: Columns
) -> T:
    """Where `own` names no column, the input's serves, if the table's `top` has one like it."""
    cells = flatten(top)
    like_text, like_id = find_text(cells, text), columns.id and find_column(cells, [columns.id])
    id = like_id if own.id is None else own.id
    chosen = Columns(own.text or like_text, id, html=columns.html)
    try:
        others = read(chosen)
    except InputError as error:
        cause = re.sub(r"--(text|id)\b", r"--against-\1", str(error))
        raise InputError(f"Cannot use the table of --against. {cause}") from None
    if columns.text and chosen.text is None and top.width > 1:
        warn(
            f"--against has no column {text!r}, so its {find_roles(cells, chosen)['text']!r} is "
            "compared. Choose another with --against-text."
        )
    return others
