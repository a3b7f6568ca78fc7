"""One meme of a study."""

from dataclasses import dataclass

import polars as pl

from retold.web.catalog import Catalog, Missing
from retold.web.marks import shorten
from retold.web.views.meme import list_mentions


@dataclass(frozen=True, repr=False)
class Meme:
    """In a notebook it shows its timeline, wordings and spread."""

    _catalog: Catalog
    _number: int

    @classmethod
    def find(cls, catalog: Catalog, meme: str | int) -> Meme:
        if isinstance(meme, str):
            return cls(catalog, catalog.find_meme(meme))
        ranks = catalog.memes["rank"]
        if not 1 <= meme <= ranks.count():
            raise Missing(f"No meme has rank {meme}: the top list has {ranks.count():,}.")
        return cls(catalog, int((ranks == meme).arg_true()[0]))

    @property
    def id(self) -> str:
        return str(self._catalog.memes["meme"][self._number])

    @property
    def text(self) -> str:
        """Its usual wording."""
        return str(self._catalog.memes["text"][self._number])

    @property
    def variants(self) -> pl.DataFrame:
        return self._catalog.variants.filter(meme=self.id)

    @property
    def mentions(self) -> pl.DataFrame:
        """Each place where it stands, in time order, with the document's id, time and source."""
        return list_mentions(self._catalog, self._catalog.mentions.filter(number=self._number))

    def __repr__(self) -> str:
        return f"<Meme {self.id} {shorten(self.text, 70)!r}>"

    def _repr_html_(self) -> str:
        from retold.web.standalone import meme_html

        return meme_html(self._catalog, self._number)
