"""Documents: a table's rows under the names that every step knows."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property

import polars as pl

from retold.runtime.errors import InputError
from retold.runtime.limits import MAX_TEXT_BYTES
from retold.runtime.progress import note, warn
from retold.tables.columns import find_column, flatten, list_columns, plain_name
from retold.tables.dates import check_date_order
from retold.tables.header import SAMPLE_ROWS, VERBATIM, Layout
from retold.tables.read import Source, read_table
from retold.tables.texts import chat_columns, find_text, text_cells, text_parts
from retold.tables.times import PRECISIONS, parse_times
from retold.tables.values import (
    as_names,
    as_text,
    count_rows,
    first_marked,
    some_of,
    whole_as_integers,
)
from retold.tables.where import NoMatch, matching_rows

_USUAL_NAMES = {
    "text": "text full_text content body message tweet post comment article sentence string "
    "review abstract subject headline title description name",
    "id": "id doc_id document_id article_id message_id tweet_id",
    "time": "time timestamp datetime date created_at created_utc created published_at published "
    "publish_date publication_date pub_date posted_at sent year",
    "source": "user.screen_name source source.name outlet publication publisher newspaper author "
    "account user username screen_name sender from site domain",
    "title": "title headline subject",
    "url": "url link permalink",
    "links": "links",
}
USUAL_NAMES = {role: names.split() for role, names in _USUAL_NAMES.items()}
ALL_NAMES = " ".join(_USUAL_NAMES.values()).split()

type Roles = dict[str, str | None]
type TimeParser = Callable[[pl.Series, str | None], pl.DataFrame]


@dataclass(frozen=True)
class Columns:
    """What the user said about the columns. None looks for the usual names; "" means none."""

    text: str | None = None
    id: str | None = None
    time: str | None = None
    source: str | None = None
    where: str | None = None
    date_order: str | None = None
    html: bool | None = None


@dataclass(frozen=True)
class Documents:
    original: pl.DataFrame
    ids: pl.Series
    texts: pl.Series
    ids_given: bool
    _roles: Roles
    _times: Callable[[], pl.DataFrame]
    # For each row of the input, whether it is among these.
    chosen: pl.Series
    # The same rows as `original`, as JSON wrote them, if that was asked for.
    verbatim: pl.DataFrame | None = None

    def __len__(self) -> int:
        return self.original.height

    @property
    def text_column(self) -> str:
        return str(self._roles["text"])

    @cached_property
    def table(self) -> pl.DataFrame:
        """The known columns, then the input's others. Only this reads the times."""
        cells = flatten(self.original)
        absent = pl.repeat(None, len(self), dtype=pl.String, eager=True)
        known = {"id": self.ids, "text": self.texts, **self._times().to_dict()}
        readers = {"source": as_names, "title": as_text, "url": as_names, "links": _links}
        for role, read in readers.items():
            if name := self._roles[role]:
                known[role] = read(cells[name])
            elif role in ("source", "title"):
                known[role] = absent
        for column in self.original:
            if column.name not in self._roles.values() and not _is_precision(column):
                name = column.name
                while name in known:
                    name += "_original"
                known[name] = column
        return pl.DataFrame(known)


def _is_precision(column: pl.Series) -> bool:
    return (
        column.name == "time_precision"
        and not column.dtype.is_nested()
        and as_text(column).is_in(PRECISIONS).all()
    )


def _links(column: pl.Series) -> pl.Series:
    """A cell of a text table lists links as JSON does, or between spaces, commas or bars."""
    if column.dtype == pl.List:
        return column.cast(pl.List(pl.String))
    text = as_text(column)
    with suppress(pl.exceptions.PolarsError):
        if text.str.contains(r'^\[("[^\[{]*)?\]$').all():
            return text.str.json_decode(pl.List(pl.String))
    return text.str.extract_all(r"""[^\s,;|"'\[\]]+""")


def time_cells(cells: pl.DataFrame, name: str | None) -> pl.Series:
    if name is None:
        return pl.repeat(None, cells.height, eager=True)
    column = cells[name]
    if (date := find_column(cells, ["date"])) not in (None, name):
        # The date and the clock may have a column each. A sheet dates a bare clock to 1899.
        clock = as_text(column).str.replace(r"^1899-12-3\d ", "")
        if clock.str.contains(r"^\s*\d\d?:\d\d[^/]{0,16}$").all():
            days = as_text(cells[date]).str.replace(r"[ T]00:00:00.*", "")
            column = (days + " " + clock.fill_null("")).alias(date)
    return column


def _read_times(
    cells: pl.DataFrame, name: str | None, order: str | None, parse: TimeParser
) -> pl.DataFrame:
    """A study's documents bring their own precision, which their padded times no longer show."""
    times = parse(time_cells(cells, name), order)
    stated = cells.get_column("time_precision", default=None)
    if name != "time" or stated is None or not _is_precision(stated):
        return times
    precision = pl.coalesce(stated.cast(pl.String), "time_precision")
    return times.with_columns(time_precision=pl.when(pl.col("time").is_not_null()).then(precision))


def _guess_text(cells: pl.DataFrame, roles: Roles) -> str:
    """A chat is its turns, whatever title it has. Else the usual name, or the only words."""
    if roles["text"] != "text" and (chats := chat_columns(cells)):
        return ",".join(chats)
    if roles["text"]:
        return roles["text"]
    others = cells.drop(*filter(None, roles.values())).select(pl.selectors.string())
    wordy = [column.name for column in others if column.str.contains(r"\pL").any()]
    if len(only := cells.columns if cells.width == 1 else wordy) != 1:
        raise InputError(
            "There is no 'text' column. Name one with --text, or several with commas between, "
            f"from: {list_columns(cells)}."
        )
    return only[0]


def find_roles(cells: pl.DataFrame, columns: Columns) -> Roles:
    roles: Roles = {}
    scalars = cells.select(~pl.selectors.nested())
    lists = cells.select(~pl.selectors.nested() | pl.selectors.list(~pl.selectors.nested()))
    for role, names in USUAL_NAMES.items():
        given = getattr(columns, role, None)
        if role == "text" and given:
            roles[role] = find_text(cells, given, required=True)
        else:
            usable = cells if given else lists if role == "links" else scalars
            roles[role] = find_column(usable, names, given, f"--{role}")
    if not columns.text or not roles["text"]:
        roles["text"] = _guess_text(cells, roles)
    if roles["title"] == roles["text"]:
        roles["title"] = None
    return roles


def note_guesses(cells: pl.DataFrame, roles: Roles, columns: Columns, from_file: bool) -> None:
    guesses = [
        f"{name[:60]!r} as the {role}"
        for role in ("text", "id", "time", "source")
        if (name := roles[role]) and getattr(columns, role) is None and plain_name(name) != role
    ]
    is_list = from_file and cells.width == 1 and not cells.dtypes[0].is_nested()
    if guesses and is_list and not Layout(ALL_NAMES).known(cells.columns):
        warn(f"The first row names the column: {guesses[0]}. A list with no header goes in a .txt.")
    elif guesses:
        note(f"Using the column {', '.join(guesses)}.")


def _ids(column: pl.Series, *, from_file: bool) -> pl.Series:
    column = whole_as_integers(column)
    if column.dtype.is_float():
        raise InputError(
            f"The ids in {column.name!r} are stored as fractions or have lost digits. "
            "Store them as text, or give --id '' to number the rows."
        )
    if column.dtype.is_integer():
        with suppress(pl.exceptions.InvalidOperationError):  # Past 64 bits, ids are kept as text.
            return column.cast(pl.Int64)
    ids = as_text(as_text(column).str.strip_chars() if from_file else column)
    if (rounded := ids.head(SAMPLE_ROWS).str.contains(r"^\d[.,]\d+E\+\d\d$")).any():
        warn(f"A spreadsheet has rounded the ids in {ids.name!r}: {first_marked(ids, rounded)}.")
    return ids


def check_ids(ids: pl.Series) -> None:
    if ids.n_unique() < ids.len():
        repeated = ids.filter(ids.is_duplicated()).unique(maintain_order=True)
        raise InputError(
            f"Column {ids.name!r} repeats the ids {some_of(repeated)}. Name a column of unique "
            "ids with --id, or give --id '' to number the rows."
        )


def _rows_with_ids(ids: pl.Series, texts: pl.Series, chosen: pl.Series) -> pl.Series:
    """Leave out spacer rows, which have neither an id nor a text."""
    if not ids.has_nulls():
        return chosen
    nameless = ids.is_null() & chosen
    if (lost := nameless & texts.str.contains(r"\S")).any():
        raise InputError(
            f"Column {ids.name!r} has no id for {first_marked(texts, lost)}. Fill it in, or give "
            "--id '' to number the rows."
        )
    if nameless.any():
        note(f"Left out {count_rows(int(nameless.sum()))} with neither an id nor a text.")
    return chosen & ~nameless


def _check_texts(texts: pl.Series) -> None:
    if (too_long := texts.str.len_bytes() > MAX_TEXT_BYTES).any():
        raise InputError(
            f"The text {first_marked(texts.str.head(60), too_long)} is over "
            f"{MAX_TEXT_BYTES // 10**6} MB. Split it into several rows."
        )


def require_texts(name: str | None, count: int) -> None:
    if not count:
        raise InputError(f"Column {name!r} is empty. Name the text column with --text.")


def layout_for(columns: Columns) -> Layout:
    check_date_order(columns.date_order)
    texts = [columns.text, *text_parts(columns.text or "")]
    given = filter(None, [*texts, columns.id, columns.time, columns.source])
    named = {role: getattr(columns, role, None) for role in USUAL_NAMES}
    synonyms = [[name] if name else USUAL_NAMES[role] for role, name in named.items()]
    return Layout([*given, *ALL_NAMES], synonyms=synonyms)


def read_documents(
    data: Source,
    columns: Columns | None = None,
    *,
    repeated_ids: bool = False,
    verbatim: bool = False,
) -> Documents:
    columns = columns or Columns()
    table = read_table(data, replace(layout_for(columns), verbatim=verbatim))
    from_file = isinstance(data, str | os.PathLike)
    if table.drop(VERBATIM, strict=False).is_empty():
        raise NoMatch(f"{data if from_file else 'The input'} has no rows. Give at least one text.")
    return documents_of(table, columns, from_file=from_file, repeated_ids=repeated_ids)


def documents_of(
    table: pl.DataFrame, columns: Columns, *, from_file: bool, repeated_ids: bool = False
) -> Documents:
    """The documents of a whole table that has rows."""
    frame = table.drop(VERBATIM, strict=False)
    cells = flatten(frame)
    roles = find_roles(cells, columns)
    note_guesses(cells, roles, columns, from_file)
    require_texts(roles["text"], text_cells(cells, roles["text"]).count())
    found = choose_documents(frame, roles, columns, from_file=from_file, repeated_ids=repeated_ids)
    if VERBATIM not in table:
        return found
    return replace(found, verbatim=table.select(VERBATIM).filter(found.chosen))


def choose_documents(
    frame: pl.DataFrame,
    roles: Roles,
    columns: Columns,
    *,
    from_file: bool,
    repeated_ids: bool,
    first_row: int = 0,
    parse: TimeParser = parse_times,
) -> Documents:
    """The documents of a table, or of the piece of one that starts at first_row."""
    cells = flatten(frame)
    texts = written = text_cells(cells, roles["text"])
    _check_texts(texts)
    if columns.html:
        from retold.tables.pages import without_html

        texts = without_html(texts)
    if id_name := roles["id"]:
        ids = _ids(cells[id_name], from_file=from_file)
    else:
        ids = pl.int_range(first_row, first_row + frame.height, eager=True)

    # Rows that --where leaves out still show the order of day and month, and the precision.
    times = cache(lambda: _read_times(cells, roles["time"], columns.date_order, parse))
    visible = pl.DataFrame(frame.to_dict() | cells.to_dict() | {"id": ids})
    if written.name not in cells.select(~pl.selectors.nested()):
        visible = visible.with_columns(written)
    chosen = _rows_with_ids(ids, texts, matching_rows(visible, columns.where, roles, times))
    if not chosen.all():
        frame, ids, texts = frame.filter(chosen), ids.filter(chosen), texts.filter(chosen)
    if id_name and not repeated_ids:
        check_ids(ids)
    return Documents(
        frame,
        ids.alias("id"),
        texts.alias("text"),
        bool(id_name),
        roles,
        lambda: times().filter(chosen),
        chosen,
    )
