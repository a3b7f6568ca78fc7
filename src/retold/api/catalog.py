"""Hand a study to the pages that show it."""

from typing import TYPE_CHECKING

from retold.api.study import Study
from retold.web.catalog import Catalog

if TYPE_CHECKING:
    from retold.index.finder import Finder


def catalog_of(study: Study) -> Catalog:
    def open_index(kind: str) -> Finder:
        from retold.api.search import open_index

        return open_index(study, kind)

    return Catalog(study._snapshot, open_index)
