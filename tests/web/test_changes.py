import pytest

import retold
from retold.api.catalog import catalog_of
from retold.web.address import Address
from retold.web.app import respond
from retold.web.lines import trace_line
from retold.web.views.search import search
from retold.web.views.watch import watch
from tests.study.posts import at, filler, posts


@pytest.fixture(scope="module")
def outage(tmp_path_factory):
    """Forty papers reprint a wire each day, but on the ninth only ten are collected."""
    rows = [
        (source, at(days=day, minutes=source != "wire"), filler(f"story {day}", 12))
        for day in range(12)
        for source in ["wire", *(f"paper {n}" for n in range(10 if day == 8 else 40))]
    ]
    return retold.trace(posts(*rows), tmp_path_factory.mktemp("outage") / "study")


def test_the_page_has_the_alarms_of_watch_and_leads_to_their_documents(outage):
    catalog, address = catalog_of(outage), Address("watch", (("every", "1d"),))
    (alarm,) = watch(catalog, address).data["alarms"]
    expected = retold.watch(outage, every="1d").table.row(8, named=True)
    assert alarm.items() >= expected.items()
    assert "30 sources (73.2% of all" in alarm["reason"]
    period = Address("search", (("from", alarm["start"]), ("to", alarm["end"])))
    assert search(catalog, period).data["total"] == 11
    assert "1 alarm in 12 periods" in respond(catalog, address).body.decode()


def test_gaps_between_periods_are_marked(ask):
    page = ask("watch", every="1d")
    after = [page["series"][at]["snapshot"] for at in page["gaps"]]
    assert after == [at(days=days).date().isoformat() for days in (2, 10)]


def test_a_bad_period_gets_its_cause(client):
    answer = client.get("watch", params={"every": "daily"})
    assert (answer.status_code, "not a period" in answer.text) == (400, True)


def test_a_share_leaves_its_band_above_and_a_similarity_below():
    values, limits = [None, 0.25, 0.75], [None, 0.5, 0.5]
    similarity = trace_line(values, limits, counted=False, similarity=True)
    assert (similarity.line, similarity.outside) == ("M50.0,75.0 83.33,25.0", {1})
    share = trace_line(values, limits, counted=False, similarity=False)
    assert (share.labels, share.outside) == (["80%", "40%", "0%"], {2})
