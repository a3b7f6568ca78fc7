"""Hand a study to the pages that show it."""

from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from retold.api.study import Study
from retold.web.catalog import Catalog

if TYPE_CHECKING:
    from retold.index.finder import Finder


def _watch(study: Study, every: str | None) -> tuple[pl.DataFrame, str | None]:
    """The log, with each period's first and last moment, and the period. Both may be empty."""
    from retold.api.series import NoFlow
    from retold.api.watch import watch
    from retold.drift.log import SCHEMA
    from retold.drift.periods import period_bounds

    try:
        result = watch(study, every=every)
    except NoFlow:
        return SCHEMA.to_frame().drop("stamp"), None
    bounds = period_bounds(result.log["snapshot"], result.every or "")
    return result.log.hstack(bounds), result.every


def catalog_of(study: Study) -> Catalog:
    def open_index(kind: str) -> Finder:
        from retold.api.search import open_index

        return open_index(study, kind)

    return Catalog(study._snapshot, open_index, partial(_watch, study))
