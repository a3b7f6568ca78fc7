import shutil

import pytest

import retold
from retold.web.address import url
from tests.web.newsroom import CHANGED, MARKUP, every_view

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="no Chromium: .ci/browser installs it")


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])


@pytest.fixture
def page(browser, explorer):
    """A page that must raise no dialog, break no policy and ask no other server for anything."""
    explorer.ready.wait()
    page, faults = browser.new_page(base_url=explorer.url), []
    own = (explorer.url, "file:")
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    yield page
    page.close()
    assert faults == []


def tab_to(page, target):
    for _ in range(80):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail(f"The keyboard does not reach {target}.")


def follow_by_keyboard(page, target):
    tab_to(page, target)
    with page.expect_navigation():
        page.keyboard.press("Enter")


@pytest.mark.parametrize("follow", [lambda page, target: target.click(), follow_by_keyboard])
def test_from_search_to_a_meme_to_side_by_side(page, follow):
    page.goto("/")
    tab_to(page, page.get_by_role("searchbox"))
    page.keyboard.type("harb*\n")
    expect(page.locator(".hits mark")).to_have_text(["harbour"] * 3)
    follow(page, page.get_by_role("complementary").get_by_role("link", name="Herald"))
    expect(page.locator(".hits > li")).to_have_count(1)

    follow(page, page.get_by_role("link", name="holds a meme"))
    expect(page.locator(".box")).to_contain_text("First seen at Gazette")
    expect(page.locator(".tree ins")).to_have_text("divers")

    follow(page, page.locator(".mentions").get_by_role("link", name=CHANGED).first)
    expect(page.locator(".text a")).to_have_text(CHANGED)
    follow(page, page.locator(".text a"))
    old, new = page.locator(".passage del"), page.locator(".passage ins")
    expect(old).to_have_text("engineers")
    expect(new).to_have_text("divers")
    left, right = (side.bounding_box() for side in page.locator(".passage .excerpt").all())
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] < right["x"]


def test_pasting_the_longest_text_and_downloading(page):
    page.goto("/paste")
    page.get_by_label("Where has this appeared?").fill(f"{CHANGED} ".ljust(20_000, "🙂"))
    page.get_by_role("button", name="Look it up").click()
    expect(page.get_by_role("heading", name="Found in 3 documents of 3 sources")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert len(download.value.path().read_text().splitlines()) == 4


def test_markup_shows_as_text(page):
    page.goto(url("document", id="d3"))
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    expect(page.locator(".text")).to_contain_text(MARKUP)


def test_every_view_fits_a_phone(page, study):
    page.set_viewport_size({"width": 360, "height": 700})
    for view, values in every_view(study).items():
        page.goto(url(view, **values))
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, view


def test_pages_and_the_report_follow_light_and_dark(page, study, tmp_path):
    for address in ("/", retold.report(study, tmp_path / "report.html").as_uri()):
        page.goto(address)
        for scheme, paper in [("light", "rgb(251, 250, 247)"), ("dark", "rgb(22, 24, 27)")]:
            page.emulate_media(color_scheme=scheme)
            expect(page.locator("body")).to_have_css("background-color", paper)
