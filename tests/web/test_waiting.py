from threading import Event

import pytest
from starlette.testclient import TestClient

from retold.api.catalog import catalog_of
from retold.runtime.progress import stage
from retold.web import waiting
from retold.web.app import LiveStudy, build_app


def test_a_browser_sees_progress_until_the_index_is_built(study, monkeypatch):
    catalog, half_done, may_finish = catalog_of(study), Event(), Event()
    open_index = catalog.open_index

    def slowly(kind):
        with stage("Indexing", 4) as advance:
            advance(2)
            half_done.set()
            may_finish.wait(60)
        return open_index(kind)

    catalog.open_index = slowly
    monkeypatch.setattr(waiting, "PATIENCE", 0)
    app, navigate = build_app(LiveStudy(lambda: catalog)), {"Sec-Fetch-Mode": "navigate"}
    with TestClient(app, "http://localhost", headers=navigate) as browser:
        browser.get("/search?q=harbour")
        half_done.wait(60)
        page = browser.get("/search?q=harbour")
        assert (page.status_code, page.headers["refresh"]) == (202, "1")
        assert "Indexing…\n50%" in page.text

        monkeypatch.setattr(waiting, "PATIENCE", 300)
        assert browser.get("/sources").status_code == 200
        may_finish.set()
        assert browser.get("/search?q=harbour").text.count("<mark>harbour</mark>") == 3


def test_a_failure_reaches_the_request_and_is_not_kept():
    orders = waiting.Orders()
    with pytest.raises(ZeroDivisionError):
        orders.collect("page", lambda: 1 / 0)
    assert orders.collect("page", lambda: "mended") == "mended"
