"""A row's text, which may be one cell, the turns of a chat, or several of those."""

from collections.abc import Collection

import polars as pl

from retold.tables.columns import find_column
from retold.tables.values import as_text

# The fields that hold a turn's speaker and words, in the styles of OpenAI and of ShareGPT.
_TURNS = (("role", "content"), ("from", "value"))
# Thousands of chats may start with one set of instructions, which would make them all alike.
_INSTRUCTORS = ["system", "developer"]
_CALLS = ("tool_calls", "function_call")


def turn_fields(names: Collection[str]) -> tuple[str, str] | None:
    """The speaker's field and that of the words, if a record with these is a turn of a chat."""
    return next((pair for pair in _TURNS if all(name in names for name in pair)), None)


def _listed_fields(dtype: pl.DataType) -> dict[str, pl.DataType]:
    """The fields of the records in a list."""
    if isinstance(dtype, pl.List) and isinstance(dtype.inner, pl.Struct):
        return dict(pl.Schema(dtype.inner.to_schema()))
    return {}


def chat_columns(cells: pl.DataFrame) -> list[str]:
    return [name for name, dtype in cells.schema.items() if turn_fields(_listed_fields(dtype))]


def _without_parts(words: pl.Expr) -> pl.Expr:
    """Where only some turns are in parts, the reader has made JSON text of those."""
    in_parts = words.str.contains(r'(?s)\A\[\{.*"type": ?"text"')
    parts = pl.when(in_parts).then(words).str.extract_all(r'"text": ?"(?:[^"\\]|\\.)*"')
    texts = parts.list.eval(("{" + pl.element() + "}").str.json_path_match("$.text"))
    return pl.coalesce(texts.list.join("\n").replace("", None), words)


def _call(name: str) -> pl.Expr:
    call = pl.struct(pl.element().struct.field(name)).struct.json_encode()
    return pl.when(~call.is_in([f'{{"{name}":null}}', f'{{"{name}":[]}}'])).then(call)


def _read_column(column: pl.Series) -> pl.Series:
    fields = _listed_fields(column.dtype)
    if (turn := turn_fields(fields)) is None:
        return as_text(column)
    speaker, words = map(pl.element().struct.field, turn)
    if "text" in _listed_fields(fields[turn[1]]):  # A turn in parts, of which some are images.
        words = words.list.eval(pl.element().struct.field("text")).list.join("\n")
    elif fields[turn[1]].is_nested():
        return as_text(column)
    else:
        words = _without_parts(words.cast(pl.String))
    if calls := [_call(name) for name in _CALLS if name in fields]:
        words = pl.concat_str(words, *calls, separator="\n", ignore_nulls=True).replace("", None)
    spoken = pl.when(speaker.cast(pl.String).is_in(_INSTRUCTORS)).then(None).otherwise(words)
    return as_text(column.list.eval(spoken).list.join("\n\n"))


def text_parts(name: str, names: Collection[str] = ()) -> list[str]:
    """The columns that "first name, last name" stands for, unless it is one of `names` itself."""
    return [name] if name in names else [part.strip() for part in name.split(",")]


def find_text(cells: pl.DataFrame, name: str, *, required: bool = False) -> str | None:
    """The name of a text, spelled as the table spells its column or columns."""
    if whole := find_column(cells, [name]):
        return whole
    parts = [
        find_column(cells, [part], part if required else None, "--text")
        for part in text_parts(name)
    ]
    return None if None in parts else ",".join(filter(None, parts))


def text_cells(cells: pl.DataFrame, name: str | None) -> pl.Series:
    """A column that these rows lack, as a piece of a stream may, is empty."""
    parts = [
        _read_column(cells[part]) for part in text_parts(str(name), cells.columns) if part in cells
    ]
    if len(parts) == 1:
        return parts[0].alias(str(name))
    absent = pl.repeat(None, cells.height, dtype=pl.String, eager=True)
    joined = pl.concat_str(absent, *parts, separator=" ", ignore_nulls=True)
    return as_text(pl.select(joined.alias(str(name))).to_series())
