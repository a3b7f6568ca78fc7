import csv
import io
import shutil
import signal
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from html.parser import HTMLParser

import httpx2
import polars as pl
import pytest

import retold
from retold.api.catalog import catalog_of
from retold.web.app import VIEWS
from tests.study.posts import OTHER_SAYING, SAYING, amid, at, posts
from tests.web.newsroom import every_view, newsroom


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags = []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    @property
    def links(self):
        return [attributes["href"] for tag, attributes in self.tags if tag == "a"]


def connect(explorer):
    return httpx2.Client(base_url=explorer.url, timeout=300, trust_env=False)


@pytest.mark.parametrize("view", VIEWS)
def test_markup_stays_text_and_cells_stay_values(client, study, view):
    values = every_view(study)[view]
    page = client.get(view, params=values).raise_for_status()
    assert page.headers["content-security-policy"].startswith("default-src 'none'")
    for tag, attributes in Tags(page.text).tags:
        assert tag not in ("script", "img")
        assert attributes.get("id") != "injected"
    assert client.get(f"{view}.json", params=values).raise_for_status().json()
    table = client.get(f"{view}.csv", params=values).raise_for_status()
    rows = list(csv.reader(io.StringIO(table.content.decode("utf-8-sig"))))
    assert len(rows) > 1
    assert not [cell for row in rows for cell in row if cell.startswith(("=", "+", "-", "@"))]


def test_only_web_addresses_become_links(client):
    def outward(id):
        links = Tags(client.get("document", params={"id": id}).text).links
        return [link for link in links if not link.startswith(("/", "#"))]

    assert outward("d0") == ["https://example.org/a?b=1&c=2"]
    assert outward("d3") == []


def test_another_host_name_is_refused(client):
    assert client.get("overview.json", headers={"Host": "localhost:1"}).status_code == 200
    refused = client.get("overview.json", headers={"Host": "localhost.example.org"})
    assert (refused.status_code, refused.text) == (400, "Invalid host header")


@pytest.mark.parametrize("method", ["POST", "PUT", "DELETE"])
def test_it_only_reads(client, method):
    assert client.request(method, "paste").status_code == 405


@pytest.mark.parametrize(
    ("address", "status", "message"),
    [
        ("nowhere", 404, "no page"),
        ("meme", 400, "needs id"),
        ("meme?id=0", 404, "no meme"),
        ("document?id=%00%ff", 404, "no document"),
        ("compare?a=d0&b=d0", 400, "one document"),
        ("sources?page=0", 400, "page must be"),
        ("sources?page=two", 400, "whole number"),
        ("sources?order=size", 400, "Unknown order"),
        ("sources?by.party=x", 400, "Unknown column"),
        ("together?within=3+months", 400, "not an interval"),
        ("evidence?source=ant", 400, "two sources"),
        ("evidence?group=dog", 400, "no group"),
        ("search?by.colour=red", 400, "Unknown field"),
        ("search?from=soon", 400, "soon"),
        pytest.param("paste?text=" + "a" * 20_001, 400, "limit is 20,000", id="long paste"),
    ],
)
def test_a_bad_address_gets_its_cause(client, address, status, message):
    answer = client.get(address)
    assert answer.status_code == status
    assert message in answer.text


def test_a_bad_query_is_marked_at_the_spot(client):
    assert "ferry <mark>)</mark> toll" in client.get("search", params={"q": "ferry ) toll"}).text
    assert client.get("search.json", params={"q": "ferry ) toll"}).json()["position"] == 6


def test_twenty_first_visitors_get_the_same_pages(study):
    visits = list(every_view(study).items())
    with retold.explore(study, port=0, browser=False) as fresh, connect(fresh) as client:

        def walk(start):
            turn = visits[start % len(visits) :] + visits[: start % len(visits)]
            return {view: client.get(view, params=v).raise_for_status().text for view, v in turn}

        with ThreadPoolExecutor(20) as pool:
            first, *others = pool.map(walk, range(20))
    assert all(pages == first for pages in others)


def test_it_follows_an_add_and_outlives_the_folder(tmp_path):
    study = retold.trace(newsroom(), tmp_path / "study")
    meme = {"id": study.mentions.filter(document="d0")["meme"][0]}
    late = posts(("Post", at(days=30), amid("late", SAYING))).with_columns(id=pl.lit("late"))
    with retold.explore(study, port=0, browser=False) as explorer, connect(explorer) as client:

        def totals():
            asked = [("meme", meme), ("search", {"q": "harbour"}), ("paste", {"text": SAYING})]
            return {client.get(f"{view}.json", params=v).json()["total"] for view, v in asked}

        assert totals() == {3}
        with ThreadPoolExecutor(1) as pool:
            adding = pool.submit(retold.add, study, late)
            while not adding.done():
                assert totals() <= {3, 4}
        assert totals() == {4}
        shutil.rmtree(study.path)
        assert totals() == {4}


_OLD = [date(1601, 3, 1) + timedelta(days) for days in (0, 0, 40_000)]
_TEXTS = [amid(seed, SAYING) for seed in range(3)]
ODD_CORPORA = {
    "one document": [SAYING],
    "nothing shared": [SAYING, OTHER_SAYING],
    "no times or sources": _TEXTS,
    "one time": pl.DataFrame({"text": _TEXTS, "time": [None, at(), None], "source": list("aab")}),
    "old ties, numbered": pl.DataFrame(
        {"id": [0, 1, 2], "text": _TEXTS, "time": _OLD, "source": ["a", "b", None]}
    ),
    "odd columns": pl.DataFrame(
        {
            "text": _TEXTS,
            "time": ["1851", "1851-09", "1852"],
            "source": ["a/b?c#d", "items", "b"],
            "row": [float("nan"), 1.5, None],
            "tags": [["x"], [], None],
            "took": [timedelta(1)] * 3,
            "items": [True, False, None],
        }
    ),
}


@pytest.mark.parametrize("name", ODD_CORPORA)
def test_every_link_works_in_an_odd_study(tmp_path, name):
    study = retold.trace(ODD_CORPORA[name], tmp_path / "study")
    waiting, seen = ["/", "/paste?text=" + SAYING], set()
    with retold.explore(study, port=0, browser=False) as explorer, connect(explorer) as client:
        while waiting:
            address = httpx2.URL(link := waiting.pop())
            # Filters combine without end, so take one address of each shape.
            shape = address.path, *(set(address.params) if len(address.params) < 3 else ())
            if shape not in seen:
                seen.add(shape)
                answer = client.get(link)
                assert answer.status_code == 200, link
                if answer.headers["content-type"].startswith("text/html"):
                    waiting += [link for link in Tags(answer.text).links if link.startswith("/")]
    assert {"/document", "/search.csv", "/together.json"} <= {shape[0] for shape in seen}
    assert "<h1>" in retold.report(study, tmp_path / "report.html").read_text()


def test_a_port_in_use_or_a_missing_study_is_refused(explorer, study, cli):
    with pytest.raises(retold.InputError, match="--port 0"):
        retold.explore(study, port=httpx2.URL(explorer.url).port, browser=False)
    result = cli("explore", "nowhere", "--no-browser")
    assert (result.returncode, "does not exist" in result.stderr) == (2, True)


def test_demo_ends_in_the_explorer_and_ctrl_c_stops_it(tmp_path):
    command = [
        sys.executable,
        "-m",
        "retold",
        "demo",
        "--documents=300",
        "--no-browser",
        "--port=0",
    ]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, **pipes) as demo:
        try:
            address = next(line for line in demo.stdout if line.startswith("http://127.0.0.1:"))
            overview = httpx2.get(f"{address.strip()}overview.json", timeout=300, trust_env=False)
            assert overview.json()["counts"]["documents"] == 300
            demo.send_signal(signal.SIGINT)
            assert "Traceback" not in demo.communicate(timeout=60)[1]
            assert demo.returncode == 130
        finally:
            demo.kill()


def test_a_replaced_state_is_freed_without_a_collection(study):
    catalog = catalog_of(study)
    assert len(catalog.holders) == 21
    alive = weakref.ref(catalog)
    del catalog
    assert alive() is None
