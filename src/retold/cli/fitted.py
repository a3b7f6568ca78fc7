"""Rows laid out for the width of the screen, without ever breaking a number or a short name."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderableType
from rich.table import Table
from rich.text import Text

# A text that is wider than this may wrap, and needs this much room to stay readable.
_PROSE_WIDTH = 18
_GUTTER = 3


@dataclass(frozen=True)
class FittedTable:
    """A table if there is room for one, and otherwise a paragraph for each row."""

    names: list[str]
    numeric: list[bool]
    rows: list[list[str]]
    title: str | None

    @cached_property
    def _widths(self) -> list[int]:
        return [max(map(cell_len, column)) for column in zip(self.names, *self.rows, strict=True)]

    def _wraps(self, at: int) -> bool:
        return not self.numeric[at] and self._widths[at] > _PROSE_WIDTH

    def __rich_console__(self, _: Console, options: ConsoleOptions) -> Iterator[RenderableType]:
        least = [
            _PROSE_WIDTH if self._wraps(at) else width for at, width in enumerate(self._widths)
        ]
        if sum(least) + _GUTTER * len(least) + 1 <= options.max_width or not self.rows:
            yield self._table()
            return
        if self.title:
            yield Text(self.title, "table.title")
        for row in self.rows:
            yield Text()
            yield from self._paragraph(row, options.max_width)

    def _table(self) -> Table:
        table = Table(title=self.title, title_justify="left", box=box.SIMPLE_HEAD)
        for at, name in enumerate(self.names):
            table.add_column(
                name,
                justify="right" if self.numeric[at] else "left",
                overflow="fold",
                no_wrap=not self._wraps(at),
            )
        for row in self.rows:
            table.add_row(*row)
        return table

    def _paragraph(self, row: list[str], width: int) -> Iterator[RenderableType]:
        """The short cells side by side, then each text on lines of its own."""
        line, texts = Text(), Table.grid(padding=(0, 1))
        texts.add_column(style="dim", no_wrap=True)
        texts.add_column(overflow="fold")
        for at, (name, cell) in enumerate(zip(self.names, row, strict=True)):
            if self._wraps(at):
                texts.add_row(f"{name}:", cell)
            elif cell:
                field = Text.assemble((f"{name}: ", "dim"), cell)
                if line and line.cell_len + 2 + field.cell_len > width:
                    yield line
                    line = Text()
                line.append("  " if line else "").append(field)
        if line:
            yield line
        if texts.row_count:
            yield texts
