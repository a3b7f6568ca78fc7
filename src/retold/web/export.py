"""A view as JSON, and as CSV that a spreadsheet will not run."""

import io
import json

import polars as pl

from retold.tables.write import flat_cells
from retold.web.catalog import Record

# Where the list separator is a semicolon, a spreadsheet starts a cell after one too.
_FORMULA = r"(^|[;\t\r\n])([\s\"\x00\ufeff]*[=+\-@＝＋－＠])"


def _inert(texts: pl.Series) -> pl.Series:
    return texts.str.replace_all(_FORMULA, "${1}'${2}")


def as_csv(table: pl.DataFrame) -> bytes:
    cells = [_inert(cell) if cell.dtype == pl.String else cell for cell in flat_cells(table)]
    header = _inert(pl.Series(table.columns, dtype=pl.String))
    file = io.BytesIO()
    # The mark tells Excel that this is UTF-8.
    pl.DataFrame([header.to_list()], orient="row").write_csv(
        file, include_header=False, include_bom=True
    )
    pl.DataFrame(cells).write_csv(file, include_header=False, quote_style="non_numeric")
    return file.getvalue()


def as_json(data: Record) -> bytes:
    return json.dumps(data, ensure_ascii=False, allow_nan=False).encode()


def as_labels(table: pl.DataFrame) -> pl.DataFrame:
    """Users' own columns as text, whatever they hold. Those of bytes are left out."""
    cells = flat_cells(table.drop(pl.selectors.binary()))
    return cells.with_columns(pl.selectors.duration().dt.to_string("polars")).cast(pl.String)
