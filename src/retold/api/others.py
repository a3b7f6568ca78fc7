"""The second table that --against names."""

from functools import partial

from retold.tables.documents import Columns, Documents, read_documents
from retold.tables.others import other_layout, read_like, require_other
from retold.tables.read import Source, read_table


def read_other(
    data: Source | None,
    own: Columns,
    documents: Documents,
    columns: Columns,
    *,
    repeated_ids: bool = False,
) -> Documents | None:
    if not require_other(data, own) or data is None:
        return None
    table = read_table(data, other_layout(own, documents.text_column, columns))
    read = partial(read_documents, table, repeated_ids=repeated_ids)
    return read_like(read, table, own, documents.text_column, columns)
