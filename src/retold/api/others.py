"""The second table that --against names."""

from retold.tables.columns import find_column, flatten
from retold.tables.documents import USUAL_NAMES, Columns, Documents, read_documents
from retold.tables.header import Layout
from retold.tables.read import Source, read_table


def read_other(data: Source, columns: Columns, *, repeated_ids: bool = False) -> Documents:
    """Read it whole. The input's column options apply here too, where there are such columns."""
    given = [columns.text, columns.id]
    usual = [name for names in USUAL_NAMES.values() for name in names]
    table = read_table(data, Layout([*filter(None, given), *usual]))
    text, id = (name and find_column(flatten(table), [name]) for name in given)
    return read_documents(table, Columns(text, id), repeated_ids=repeated_ids)
