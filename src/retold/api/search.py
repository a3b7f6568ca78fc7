"""Search a study's documents or memes."""

import os
from threading import Lock
from weakref import WeakKeyDictionary

import polars as pl

from retold.api.study import Study
from retold.index.finder import Finder
from retold.index.request import Request
from retold.runtime.errors import require_choice
from retold.study.indexes import open_finder

_opening = {"documents": Lock(), "memes": Lock()}
_finders: WeakKeyDictionary[Study, dict[str, Finder]] = WeakKeyDictionary()


def open_index(study: Study, kind: str = "documents") -> Finder:
    """Give the study's index of documents or memes, which is built on first use."""
    require_choice("kind", kind, _opening)
    finders = _finders.setdefault(study, {})
    with _opening[kind]:
        if kind not in finders:
            finders[kind] = open_finder(study._snapshot, kind)
    return finders[kind]


def search(
    study: Study | str | os.PathLike[str],
    query: str,
    *,
    memes: bool = False,
    limit: int | None = 20,
) -> pl.DataFrame:
    study = study if isinstance(study, Study) else Study.open(study)
    request = Request(query, limit=limit)
    return open_index(study, "memes" if memes else "documents").search(request).table
