"""HTML that needs no server: the report, and what a notebook shows."""

import hashlib
from base64 import b64encode

from retold.web.catalog import Catalog
from retold.web.rendering import asset, templates
from retold.web.views.meme import describe_meme
from retold.web.views.overview import summarize, top_memes
from retold.web.views.sources import source_table

_WORDINGS = 5
_FIRST_SOURCES = 6
_NOTEBOOK_SOURCES = 5


def _render(template: str, **data: object) -> str:
    page = templates(served=False).get_template(f"{template}.html")
    return page.render(data, style=asset("style.css"))


def report_html(catalog: Catalog, memes: int, sources: int, title: str | None) -> str:
    details = [
        describe_meme(catalog, n, _WORDINGS, _FIRST_SOURCES) for n in top_memes(catalog, memes)
    ]
    return _render(
        "report",
        **summarize(catalog),
        title=title or f"How text spread in {catalog.name}",
        details=details,
        sources=source_table(catalog).head(sources).to_dicts(),
        style_hash=b64encode(hashlib.sha256(asset("style.css").encode()).digest()).decode(),
    )


def study_html(catalog: Catalog) -> str:
    sources = source_table(catalog).head(_NOTEBOOK_SOURCES).to_dicts()
    return _render("notebook_study", **summarize(catalog), sources=sources)


def meme_html(catalog: Catalog, number: int) -> str:
    return _render("notebook_meme", **describe_meme(catalog, number))
