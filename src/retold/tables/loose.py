"""Files that hold documents rather than a table."""

from collections.abc import Iterator, Sequence

import polars as pl

from retold.runtime.progress import stage
from retold.tables.content import decode
from retold.tables.header import Layout
from retold.tables.items import File, Item, as_edges, as_table


def _items(file: File) -> Iterator[Item]:
    match file.kind:
        case "mailbox" | "message":
            from retold.tables.mail import read_mail

            yield from read_mail(file)
        case "page":
            from retold.tables.pages import read_page

            yield from read_page(file)
        case "feed":
            from retold.tables.feeds import read_feed

            yield from read_feed(file)
        case "archive":
            from retold.tables.archives import read_archive

            yield from read_archive(file)
        case _:
            text = decode(file.read()).replace("\r\n", "\n").replace("\r", "\n")
            yield Item(file.name, text or None, file=file.name)


def _all_items(files: Sequence[File]) -> Iterator[Item]:
    """A file that cannot be read does not stop the others."""
    with stage("Reading", len(files) if len(files) > 1 else None) as advance:
        for file in files:
            try:
                yield from _items(file)
            except (ValueError, OSError) as error:
                if len(files) == 1:
                    raise
                cause = f"{error.strerror}." if isinstance(error, OSError) else str(error)
                yield Item(file.name, file=file.name, fault=cause)
            advance(1)


def read_loose(files: Sequence[File], layout: Layout) -> pl.DataFrame:
    table = as_table(_all_items(files))
    return as_edges(table) if layout.edges else table
