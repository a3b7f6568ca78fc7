"""Where the rows are, in a JSON value that holds a whole table."""

from collections.abc import Iterator
from typing import Any

from retold.tables.header import TOP_ROWS, Layout
from retold.tables.texts import turn_fields

type Rows = list[Any]

# Of the usual names for a text, the later ones, such as "message", are common in replies too.
_SURE_NAMES = 4


def _fields(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _known(records: Rows, layout: Layout) -> int:
    """How many of the expected columns the first records have."""
    fields = (field for record in records[:TOP_ROWS] for field in _fields(record))
    return layout.known([name for name, value in fields if not isinstance(value, list)])


def _are(kind: Any, values: Any) -> bool:
    return bool(values) and all(isinstance(value, kind) for value in values)


def _under(names: Rows, rows: Rows) -> Rows:
    return [dict(zip(map(str, names), row, strict=True)) for row in rows]


def _transposed(columns: dict[str, dict[str, Any]]) -> Rows:
    rows: dict[str, dict[str, Any]] = {}
    for name, cells in columns.items():
        for row, cell in cells.items():
            rows.setdefault(row, {})[name] = cell
    return list(rows.values())


def _from_objects(table: dict[str, dict[str, Any]], layout: Layout) -> Rows | None:
    """By column, as pandas writes a table, or by id."""
    first, *others = table.values()
    if others and first.keys().isdisjoint(others[0]):
        return None
    if others and _known([first], layout) > layout.known(list(table)):
        return [{"id": key} | record for key, record in table.items()]
    by_column = next(iter(first), "").isdecimal() or (others and layout.known(list(table)))
    return _transposed(table) if by_column else None


def _from_lists(table: dict[str, Rows], layout: Layout) -> Rows | None:
    """A list for each column, or each node's list of targets."""
    if layout.edges and not layout.known(list(table)):
        return [{"source": key, "target": end} for key, ends in table.items() for end in ends]
    if len(set(map(len, table.values()))) > 1:
        return None
    return _under(list(table), list(zip(*table.values(), strict=True)))


def _from_keys(table: dict[str, Any], layout: Layout) -> Rows | None:
    """Its keys may be the names of columns, or the ids of rows."""
    values = list(table.values())
    if _known([table], layout):
        return None
    if _are(dict, values):
        return _from_objects(table, layout)
    if _are(list, values) and not _are(dict | list, values[0]):
        return _from_lists(table, layout)
    if layout.synonyms and _are(str, values) and sum(" " in text for text in values) > 2:
        return [{"id": key, "text": text} for key, text in table.items()]
    return None


def _wrapped_rows(record: dict[str, Any], layout: Layout) -> Rows | None:
    """The array in a reply from an API, if it has more of the expected columns than the reply."""
    if layout.synonyms and _known([record], Layout(layout.synonyms[0][:_SURE_NAMES])):
        return None  # An article is not its comments.
    arrays = [rows for _, rows in _fields(record) if isinstance(rows, list) and _are(dict, rows)]
    if not layout.edges and any(turn_fields(rows[0]) for rows in arrays):
        return None  # Nor is a chat its turns.
    best = max(arrays, key=lambda rows: (_known(rows, layout), len(rows)), default=None)
    return best if best and _known(best, layout) > _known([record], layout) else None


def pages_of_rows(replies: Rows, layout: Layout) -> Rows:
    """The rows of several replies, if none of those is a row itself."""
    if not _are(dict, replies) or any(_known([reply], layout) for reply in replies):
        return []
    return [row for reply in replies for row in _wrapped_rows(reply, layout) or []]


def rows_within(value: Any, layout: Layout) -> Rows | None:
    """None if it is a row itself, or a plain array of rows."""
    match value:
        case [list(names), *rows] if _are(str, names) and layout.known(names) > layout.edges:
            return _under(names, rows) if _are(list, rows) else None
        case {"columns": list(names), "data": list(rows)} if _are(list, rows):
            return _under(names, rows)
        case dict():
            return _wrapped_rows(value, layout) or _from_keys(value, layout)
    return None
