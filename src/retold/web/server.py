"""Serve the explorer to this machine alone."""

import socket
from collections.abc import Iterator
from contextlib import suppress
from contextvars import copy_context
from threading import Event, Thread
from typing import Self

import uvicorn

from retold.runtime.errors import InputError, require_range
from retold.runtime.progress import reporter
from retold.web.address import Address
from retold.web.app import LiveStudy, build_app, respond
from retold.web.catalog import Catalog
from retold.web.views.together import PRESETS

USUAL_PORT = 8765
_LOOPBACK = "127.0.0.1"
# A pasted text travels in the address, at up to twelve bytes a character.
_LONGEST_REQUEST = 2**21 + 2**16


def _listen(port: int | None) -> socket.socket:
    if port is None:
        with suppress(InputError):
            return _listen(USUAL_PORT)
        return _listen(0)
    require_range("port", port, 0, 65535)
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise InputError(f"Cannot use port {port} ({cause}). --port 0 picks a free one.") from None
    # Otherwise each page's body waits 40 ms for its header to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _first_visits(catalog: Catalog) -> Iterator[Address]:
    """A page of each kind, the quick ones first: search may have to build its index."""
    yield Address("overview")
    yield from (Address("meme", (("id", id),)) for id in catalog.memes["meme"].head(1))
    ids = catalog.documents["id"].head(2).cast(str)
    yield Address("document", (("id", ids[0]),))
    yield Address("compare", tuple(zip("ab", ids, strict=False)))
    yield Address("sources")
    yield from (Address("source", (("name", name),)) for name in catalog.sources["source"].head(1))
    yield from (Address("together", (("within", within),)) for within in PRESETS)
    yield Address("paste")
    yield Address("search")
    yield Address("search", (("kind", "memes"),))
    yield Address("watch")


class Explorer:
    """A running explorer. It stops on `close`, at the end of a `with` block, or with Python."""

    def __init__(self, study: LiveStudy, port: int | None) -> None:
        listener = _listen(port)
        self.url = f"http://{_LOOPBACK}:{listener.getsockname()[1]}/"
        settings = uvicorn.Config(
            build_app(study),
            http="h11",
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            h11_max_incomplete_event_size=_LONGEST_REQUEST,
        )
        self._server = uvicorn.Server(settings)
        self._serving = Thread(
            target=self._server.run, args=([listener],), context=copy_context(), daemon=True
        )
        self._serving.start()
        self.ready = Event()
        Thread(target=self._prepare, args=(study,), context=copy_context(), daemon=True).start()

    def _prepare(self, study: LiveStudy) -> None:
        """Load tables, kernels and the index before they are asked for."""
        try:
            # The page that meets the same fault will show it.
            with suppress(InputError), reporter.set(study.progress):
                for address in _first_visits(catalog := study.catalog()):
                    if not self._server.should_exit:
                        respond(catalog, address)
        finally:
            self.ready.set()

    def __repr__(self) -> str:
        return f"<Explorer at {self.url}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def wait(self) -> None:
        """Block until it is closed, or until Ctrl-C."""
        self._serving.join()

    def close(self) -> None:
        self._server.should_exit = True
        self.wait()
        self.ready.wait()
