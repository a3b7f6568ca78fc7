"""How a job tells its caller what it is doing."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

type Advance = Callable[[float], None]

_log = logging.getLogger("retold")


class Reporter:
    """The library's reporter, which logs. The command puts its own in place."""

    def note(self, message: str) -> None:
        _log.info(message)

    def warn(self, message: str) -> None:
        _log.warning(message)

    def compiling(self) -> None:
        _log.debug("Compiling a kernel.")

    @contextmanager
    def stage(self, label: str, total: float | None) -> Iterator[Advance]:
        _log.debug(label)
        yield lambda amount: None


reporter: ContextVar[Reporter] = ContextVar("reporter", default=Reporter())  # noqa: B039


def note(message: str) -> None:
    """Say something that helps to read the result, such as a default that was chosen."""
    reporter.get().note(message)


def warn(message: str) -> None:
    """Say something that must not be missed, such as rows that were left out."""
    reporter.get().warn(message)


def compiling() -> None:
    reporter.get().compiling()


def stage(label: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """Show a progress bar while the block runs. It gives a function that advances the bar."""
    return reporter.get().stage(label, total)
