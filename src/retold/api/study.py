"""A study, opened for reading."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import polars as pl

from retold.study.details import stored_details
from retold.study.folder import Snapshot

if TYPE_CHECKING:
    from retold.api.meme import Meme
    from retold.web.catalog import Catalog


class Study:
    """The tables that `trace` wrote, as Polars frames.

    Each is read on first use. All show the study as it was when it was opened, even if an `add`
    has changed the folder since: open it again to see that.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Self:
        return cls(Snapshot(Path(path)))

    def __repr__(self) -> str:
        return f"Study.open({str(self.path)!r})"

    @property
    def path(self) -> Path:
        return self._snapshot.path

    @property
    def options(self) -> dict[str, Any]:
        """The options that it was traced with."""
        return self._snapshot.manifest.options

    def read(self, table: str, *columns: str) -> pl.DataFrame:
        """Read some columns of a table, or all, without keeping them."""
        return self._snapshot.read(table, list(columns) or None)

    def search(self, query: str, **options: Any) -> pl.DataFrame:
        """Find documents or memes. The options are those of `retold.search`."""
        from retold.api.search import search

        return search(self, query, **options)

    @cached_property
    def documents(self) -> pl.DataFrame:
        """Every document, in the order that they came in, with any extra columns."""
        return self.read("documents")

    @cached_property
    def memes(self) -> pl.DataFrame:
        """Each meme's usual wording, reach and origin. The top list comes first, with a `rank`."""
        return self.read("memes")

    @cached_property
    def variants(self) -> pl.DataFrame:
        """Each wording of each meme, with the earlier one that it most likely came from."""
        return self.read("variants")

    @cached_property
    def mentions(self) -> pl.DataFrame:
        """Each place where a meme stands."""
        return self.read("mentions")

    @cached_property
    def flow(self) -> pl.DataFrame:
        """Edges from later documents to the earlier ones that they borrow from."""
        return self.read("flow")

    @cached_property
    def links(self) -> pl.DataFrame:
        """The documents' own links to each other, and whether flow has the same edge."""
        return self.read("links")

    @cached_property
    def influence(self) -> pl.DataFrame:
        """Each document's PageRank over flow, and over links."""
        return self.read("influence")

    @cached_property
    def sources(self) -> pl.DataFrame:
        """How often each source is first or repeats, and its influence."""
        return self.read("sources")

    @cached_property
    def source_pairs(self) -> pl.DataFrame:
        """Pairs of sources that share memes, whichever was first."""
        return self.read("source_pairs")

    @cached_property
    def source_details(self) -> pl.DataFrame:
        """The table that was given as `sources`. It is empty if none was."""
        return stored_details(self._snapshot)

    @cached_property
    def _catalog(self) -> Catalog:
        from retold.api.catalog import catalog_of

        return catalog_of(self)

    def meme(self, meme: str | int) -> Meme:
        """One meme, by its id or by its rank from 1."""
        from retold.api.meme import Meme

        return Meme.find(self._catalog, meme)

    def _repr_html_(self) -> str:
        from retold.web.standalone import study_html

        return study_html(self._catalog)


type StudyOrPath = Study | str | os.PathLike[str]


def opened(study: StudyOrPath) -> Study:
    return study if isinstance(study, Study) else Study.open(study)


def path_of(study: StudyOrPath) -> Path:
    return study.path if isinstance(study, Study) else Path(study)
