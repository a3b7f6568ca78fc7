"""A view's address: what it asks for, and the addresses that differ from it a little."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlencode

import polars as pl

from retold.runtime.errors import InputError, require_choice, require_range
from retold.web.catalog import Record

PAGE_SIZE = 25
_LAST_PAGE = 100_000


class Answer(NamedTuple):
    """What a view shows, and a way to get the whole table that it shows a part of."""

    data: Record
    table: Callable[[], pl.DataFrame]


def url(view: str, /, **values: object) -> str:
    return Address(view).but(**values)


@dataclass(frozen=True)
class Address:
    view: str
    pairs: tuple[tuple[str, str], ...] = ()

    def all(self, name: str) -> list[str]:
        return list(dict.fromkeys(value for key, value in self.pairs if key == name and value))

    def text(self, name: str, default: str = "") -> str:
        return next(iter(self.all(name)), default)

    def required(self, name: str) -> str:
        if not self.all(name):
            raise InputError(f"This address needs {name}=... Follow a link, or search.")
        return self.text(name)

    def choice(self, name: str, choices: Collection[str]) -> str:
        """The first choice is the default."""
        value = self.text(name, next(iter(choices)))
        require_choice(name, value, choices)
        return value

    def number(self, name: str, default: int, most: int) -> int:
        try:
            value = int(self.text(name, str(default)))
        except ValueError:
            raise InputError(f"{name} must be a whole number, such as {default}.") from None
        require_range(name, value, 1, most)
        return value

    def filters(self, prefix: str) -> dict[str, list[str]]:
        """The values of all names with a prefix, which keeps users' columns apart from ours."""
        names = (name for name, value in self.pairs if name.startswith(prefix) and value)
        return {name.removeprefix(prefix): self.all(name) for name in dict.fromkeys(names)}

    @property
    def page(self) -> int:
        return self.number("page", 1, _LAST_PAGE)

    @property
    def offset(self) -> int:
        return (self.page - 1) * PAGE_SIZE

    def page_of(self, table: pl.DataFrame) -> pl.DataFrame:
        return table.slice(self.offset, PAGE_SIZE)

    def _url(self, pairs: Collection[tuple[str, object]], suffix: str = "") -> str:
        path = "/" if self.view == "overview" and not suffix else f"/{self.view}{suffix}"
        return f"{path}?{urlencode(list(pairs), doseq=True)}" if pairs else path

    def without(self, *names: str) -> list[tuple[str, str]]:
        """The other values. Any change leads back to the first page."""
        return [pair for pair in self.pairs if pair[1] and pair[0] not in (*names, "page")]

    def but(self, /, **changes: object) -> str:
        given = [(name, value) for name, value in changes.items() if value is not None]
        return self._url([*self.without(*changes), *given])

    def toggle(self, name: str, value: str) -> str:
        others = [pair for pair in self.without() if pair != (name, value)]
        return self._url(others if (name, value) in self.pairs else [*others, (name, value)])

    def download(self, suffix: str) -> str:
        return self._url(self.pairs, suffix)
