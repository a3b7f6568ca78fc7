"""Sum a study up in one file."""

import os
from pathlib import Path

from retold.api.catalog import catalog_of
from retold.api.study import StudyOrPath, opened
from retold.runtime.arguments import checked
from retold.runtime.errors import InputError, require_range
from retold.runtime.staging import staged
from retold.tables.destination import check_place
from retold.web.standalone import report_html

_MOST = 1000


@checked
def report(
    study: StudyOrPath,
    output: str | os.PathLike[str],
    *,
    memes: int = 20,
    sources: int = 20,
    title: str | None = None,
) -> Path:
    """Write the top memes and sources as one HTML file that needs nothing else. Give its path."""
    require_range("memes", memes, 0, _MOST)
    require_range("sources", sources, 0, _MOST)
    path = Path(output)
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A report is a web page. End {path} in .html.")
    check_place(path)
    page = report_html(catalog_of(opened(study)), memes, sources, title)
    with staged(path) as draft:
        draft.write_text(page, "utf-8", "replace")
    return path
