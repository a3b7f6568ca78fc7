"""Notes and progress bars on standard error."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import override

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from retold.runtime.progress import Advance, Reporter

# The control codes past ASCII, and the marks that break or reorder a line.
LATER_CODES = r"\x80-\x9f\u2028-\u202e\u2066-\u2069"
_CONTROL_CODES = re.compile(rf"[\x00-\x1f\x7f{LATER_CODES}]+")


def printable(text: str) -> str:
    """Make users' text one line that cannot drive the terminal."""
    return _CONTROL_CODES.sub(" ", text)


def console(*, stderr: bool = False) -> Console:
    """A console that takes strings as they are, never as markup."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


class TerminalReporter(Reporter):
    def __init__(self, screen: Console | None = None) -> None:
        self._console = screen or console(stderr=True)
        self._said_compiling = False
        self._bars = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            console=self._console,
            transient=True,
            redirect_stdout=False,
        )

    @override
    def note(self, message: str) -> None:
        self._console.print(printable(message), soft_wrap=True)

    @override
    def warn(self, message: str) -> None:
        self._console.print(printable(message), soft_wrap=True, style="yellow")

    @override
    def compiling(self) -> None:
        if not self._said_compiling:
            self._said_compiling = True
            self.note("Compiling kernels for this machine. Later runs reuse them.")

    @override
    @contextmanager
    def stage(self, label: str, total: float | None) -> Iterator[Advance]:
        task = self._bars.add_task(label, total=total)
        if sys.stderr.isatty():
            self._bars.start()
        try:
            yield lambda amount: self._bars.advance(task, amount)
        finally:
            self._bars.remove_task(task)
            if not self._bars.tasks:
                self.close()

    def close(self) -> None:
        if self._bars.live.is_started:
            self._bars.stop()
