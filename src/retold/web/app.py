"""The explorer as a web application: each view as a page, as JSON and as CSV."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from threading import Lock

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from retold.runtime.errors import InputError
from retold.runtime.progress import reporter
from retold.study.folder import MANIFEST
from retold.web.address import Address, Answer
from retold.web.catalog import Catalog, Missing
from retold.web.export import as_csv, as_json
from retold.web.rendering import asset, templates
from retold.web.views.compare import compare
from retold.web.views.document import document
from retold.web.views.meme import meme
from retold.web.views.overview import memes, overview
from retold.web.views.paste import paste
from retold.web.views.search import search
from retold.web.views.sources import source, sources
from retold.web.views.together import evidence, together
from retold.web.views.watch import watch
from retold.web.waiting import Orders, Progress

VIEWS: dict[str, Callable[[Catalog, Address], Answer]] = {
    view.__name__: view
    for view in (
        *(overview, search, memes, meme, document, compare),
        *(sources, source, together, evidence, watch, paste),
    )
}
_ASSETS = {"style.css": "text/css", "icon.svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; "
        "base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Cache-Control": "no-cache",
}
_COME_BACK = {"Refresh": "1"}


class LiveStudy:
    """The newest state of a study that can be opened. A request keeps the one it began with."""

    def __init__(self, open_catalog: Callable[[], Catalog]) -> None:
        self._open, self._lock = open_catalog, Lock()
        self._catalog = open_catalog()
        self._stamp: tuple[int, int] | None = None
        self.progress = Progress(reporter.get())

    def catalog(self) -> Catalog:
        with self._lock, suppress(OSError, InputError):
            status = (self._catalog.snapshot.path / MANIFEST).stat()
            if (stamp := (status.st_ino, status.st_mtime_ns)) != self._stamp:
                opened = self._open()
                if opened.snapshot.manifest != self._catalog.snapshot.manifest:
                    self._catalog = opened
                self._stamp = stamp
        return self._catalog


def _page(catalog: Catalog, address: Address, template: str, data: dict[str, object]) -> str:
    page = templates(served=True).get_template(f"{template}.html")
    return page.render(data | {"study": catalog.name, "address": address})


def _refuse(catalog: Catalog, address: Address, suffix: str, error: InputError) -> Response:
    status = 404 if isinstance(error, Missing) else 400
    data = {"error": str(error), "position": getattr(error, "position", None)}
    if suffix:
        return Response(as_json(data), status, _HEADERS, "application/json")
    problem = data | {"problem": getattr(error, "problem", str(error))}
    return HTMLResponse(_page(catalog, address, "error", problem), status, _HEADERS)


def respond(catalog: Catalog, address: Address, suffix: str = "") -> Response:
    try:
        answer = VIEWS[address.view](catalog, address)
        if suffix == ".csv":
            name = {"Content-Disposition": f'attachment; filename="{address.view}.csv"'}
            return Response(as_csv(answer.table()), 200, _HEADERS | name, "text/csv")
        if suffix == ".json":
            return Response(as_json(answer.data), 200, _HEADERS, "application/json")
        return HTMLResponse(_page(catalog, address, address.view, answer.data), 200, _HEADERS)
    except InputError as error:
        return _refuse(catalog, address, suffix, error)


def build_app(study: LiveStudy) -> Starlette:
    orders = Orders[Response]()

    def show(catalog: Catalog, address: Address) -> Response:
        """A browser comes back for a slow page, and shows its progress meanwhile."""
        key = catalog.snapshot.manifest.generation, address
        if page := orders.collect(key, partial(respond, catalog, address)):
            return page
        waiting = _page(catalog, address, "waiting", {"stage": study.progress.innermost()})
        return HTMLResponse(waiting, 202, _HEADERS | _COME_BACK)

    def view(path: str, name: str, suffix: str) -> Route:
        def endpoint(request: Request) -> Response:
            address = Address(name, tuple(request.query_params.multi_items()))
            with reporter.set(study.progress):
                if not suffix and request.headers.get("sec-fetch-mode") == "navigate":
                    return show(study.catalog(), address)
                return respond(study.catalog(), address, suffix)

        return Route(path, endpoint)

    def file(name: str, kind: str) -> Route:
        return Route(f"/{name}", lambda request: Response(asset(name), 200, _HEADERS, kind))

    def not_found(request: Request, error: Exception) -> Response:
        missing = Missing("There is no page at this address. Try a search, or the overview.")
        return _refuse(study.catalog(), Address("overview"), "", missing)

    def read_only(request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        headers = _HEADERS | dict(error.headers or {})
        return Response("The explorer only reads.", 405, headers, "text/plain")

    suffixes = ("", ".json", ".csv")
    return Starlette(
        routes=[
            view("/", "overview", ""),
            *(view(f"/{name}{suffix}", name, suffix) for name in VIEWS for suffix in suffixes),
            *(file(name, kind) for name, kind in _ASSETS.items()),
        ],
        # Another site could otherwise point its own name at this machine, and read the study.
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])],
        exception_handlers={404: not_found, 405: read_only},
    )
