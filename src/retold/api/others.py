"""The second table that --against names."""

import re

from retold.runtime.errors import InputError
from retold.runtime.progress import warn
from retold.tables.columns import find_column, flatten
from retold.tables.documents import ALL_NAMES, Columns, Documents, read_documents
from retold.tables.header import Layout
from retold.tables.read import Source, read_table


def read_other(
    data: Source | None,
    own: Columns,
    documents: Documents,
    columns: Columns,
    *,
    repeated_ids: bool = False,
) -> Documents | None:
    """Read it whole. Where `own` names no column, the input's serves, if there is one like it."""
    if data is None:
        if own != Columns():
            raise InputError("--against-text and --against-id need --against, to name the table.")
        return None
    text, id = documents.text_column, columns.id
    table = read_table(data, Layout([*filter(None, [own.text, own.id, text, id]), *ALL_NAMES]))
    like_text, like_id = (name and find_column(flatten(table), [name]) for name in (text, id))
    chosen = Columns(own.text or like_text, like_id if own.id is None else own.id)
    try:
        others = read_documents(table, chosen, repeated_ids=repeated_ids)
    except InputError as error:
        cause = re.sub(r"--(text|id)\b", r"--against-\1", str(error))
        raise InputError(f"Cannot use the table of --against. {cause}") from None
    if columns.text and chosen.text is None and table.width > 1:
        warn(
            f"--against has no column {text!r}, so its {others.text_column!r} is compared. "
            "Choose another with --against-text."
        )
    return others
