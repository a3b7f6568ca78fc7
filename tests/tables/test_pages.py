"""Pages, feeds and crawl archives."""

import gzip
import json
from datetime import UTC, datetime

import polars as pl
import pytest

import retold
from retold.runtime import limits
from retold.tables.documents import Columns, read_documents
from retold.tables.read import read_table

STORY = (
    "The harbour bridge will stay closed until the engineers finish their survey, the café heard."
)
PAGE = f"""<!DOCTYPE html><html><head><title>Bridge - The Post</title>
<meta property="og:title" content="Bridge"><link rel="canonical" href="https://www.post.example/a/b">
<meta property="article:published_time" content="2024-03-14T22:30:05+01:00"></head><body>
<nav><a href="/">Home</a> <a href="../sport#top">Sport</a> <a href="#top">Top</a></nav>
<article><p>{STORY}</p><p>See <a href="//other.example/x">more</a>.</p></article>
<div><p>Try our shop.</p></div><script>var a = "<p>code</p>";</script>
<footer>All rights reserved. <a href="mailto:a@post.example">Write</a></footer></body></html>"""
TEXT = f"{STORY}\n\nSee more."
TIME = datetime(2024, 3, 14, 21, 30, 5, tzinfo=UTC)
RSS = """<?xml version="1.0"?><rss version="2.0"><channel><title>Post</title>
<item><title>Tom &amp; Ann</title><link>https://post.example/1</link>
<pubDate>Thu, 14 Mar 2024 16:30:05 EST</pubDate>
<description>&lt;p&gt;Bridge &lt;a href="/2"&gt;shut&lt;/a&gt;&lt;/p&gt;</description></item>
<item><title>Only a title</title></item></channel></rss>"""
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><title>Post</title>
<entry><id>https://post.example/1</id><title>Tom &amp; Ann</title><summary>Short</summary>
<updated>2024-03-14T21:30:05Z</updated><link href="https://post.example/1"/>
<content type="html">&lt;p&gt;Bridge &lt;a href="/2"&gt;shut&lt;/a&gt;&lt;/p&gt;</content></entry>
<entry><title>Only a title</title></entry></feed>"""


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name)

    return read


def record(number, body, http="200 OK\r\nContent-Type: text/html", kind="response"):
    body = body.encode() if isinstance(body, str) else body
    block = f"HTTP/1.1 {http}\r\n\r\n".encode() + body if http else body
    head = (
        f"WARC/1.1\r\nWARC-Type: {kind}\r\nWARC-Record-ID: <urn:{number}>\r\n"
        f"WARC-Date: 2025-01-02T03:04:05Z\r\nWARC-Target-URI: http://crawled.example/{number}\r\n"
        f"Content-Type: {'application/http; msgtype=response' if http else 'text/plain'}\r\n"
        f"Content-Length: {len(block)}\r\n\r\n"
    )
    return head.encode() + block + b"\r\n\r\n"


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("a.html", "utf-8"), ("a.htm", "cp1252"), ("a.html", "utf-16"), ("a.php", "utf-8-sig")],
)
def test_a_page_gives_its_main_text_and_particulars(read, name, encoding):
    page = read(name, PAGE.encode(encoding)).row(0, named=True)
    assert (page["id"], page["text"], page["title"], page["time"]) == (name, TEXT, "Bridge", TIME)
    assert (page["url"], page["source"]) == ("https://www.post.example/a/b", "post.example")
    assert page["links"] == [
        "https://www.post.example/",
        "https://www.post.example/sport",
        "https://other.example/x",
    ]


def test_a_page_of_several_articles_keeps_them_all(read):
    page = "".join(f"<article><p>{number} {STORY}</p></article>" for number in range(3))
    assert read("a.html", page)["text"].item().count(STORY) == 3


def test_a_page_dated_by_day_is_no_finer(read):
    page = '<script type="application/ld+json">{"datePublished": "2024-03-14"}</script>Hi'
    assert read("a.html", page)["time_precision"].item() == "day"


def test_nesting_past_the_limit(read, caplog):
    deep = "<div>x" * 100_000
    assert read("a.html", deep)["text"].item() is None
    assert "nested over 256 levels" in caplog.text
    with pytest.raises(retold.InputError, match=r"row 2.*nested over 256"):
        read_documents(["a", deep], Columns(html=True))


def test_html_in_a_column():
    cells = ["<p>Fish &amp; <b>chips</b></p><p>£5</p>", "a<b\nc &gt; d", None, "<img src=x>", PAGE]
    cleaned = ["Fish & chips\n\n£5", "a<b\nc > d", None, None, TEXT]
    documents = read_documents(cells, Columns(html=True))
    assert (documents.texts.to_list(), documents.original["text"].to_list()) == (cleaned, cells)
    assert read_documents(["plain"], Columns(html=True)).texts.to_list() == ["plain"]


def test_html_holds_for_both_tables():
    found = retold.neighbors(["<b>red fox</b>"], against=["<i>red fox</i>"], html=True)
    assert found.table["score"].to_list() == [1]


@pytest.mark.parametrize(("name", "feed"), [("a.rss", RSS), ("a.xml", RSS), ("a.xml", ATOM)])
def test_feeds(read, name, feed):
    first, second = read(name, feed).select("text", "title", "time", "source", "links").rows()
    assert first == ("Bridge shut", "Tom & Ann", TIME, "post.example", ["https://post.example/2"])
    assert second == ("Only a title", "Only a title", None, "Post", None)


def test_a_feed_that_is_cut_short_says_so(read, caplog):
    assert read("a.rss", RSS[:-40])["text"][0] == "Bridge shut"
    assert "not well-formed" in caplog.text


def test_a_feed_opens_no_other_file(read, tmp_path):
    (tmp_path / "other.rss").write_text(RSS)
    with pytest.raises(retold.InputError, match="not an RSS or Atom feed"):
        read("a.rss", str(tmp_path / "other.rss"))
    (tmp_path / "private").write_text("classified")
    entity = f'<!DOCTYPE rss [<!ENTITY x SYSTEM "{(tmp_path / "private").as_uri()}">]><rss '
    feed = RSS.replace("<rss ", entity).replace("Only a title", "a &x;")
    assert "classified" not in str(read("b.rss", feed).rows())


@pytest.mark.parametrize("name", ["a.warc", "a.warc.gz", "crawl"])
def test_an_archive(read, caplog, name):
    caplog.set_level("INFO")
    packed = gzip.compress(b"<p>Packed</p>")
    chunked = b"%x\r\n%s\r\n0\r\n\r\n" % (len(packed), packed)
    records = [
        record(1, PAGE),
        record(2, chunked, "200 OK\r\nContent-Encoding: gzip\r\nTransfer-Encoding: chunked"),
        record(3, "Да".encode("koi8-r"), "200 OK\r\nContent-Type: text/plain; charset=KOI8-R"),
        record(4, "Not found", "404 Not Found\r\nContent-Type: text/html"),
        record(5, b"\x89PNG", "200 OK\r\nContent-Type: image/png"),
        record(6, b"\x1f\x8b\x08 broken" * 9, "200 OK\r\nContent-Encoding: gzip"),
        record(7, "<p>Last</p>", "200 OK\r\nContent-Encoding: gzip"),
    ]
    table = read(name, b"".join(map(gzip.compress if ".gz" in name else bytes, records)))
    assert table["text"].to_list() == [TEXT, "Packed", "Да", None, "Last"]
    assert table["time"].dt.year().to_list() == [2024, 2025, 2025, 2025, 2025]
    assert table.row(0, named=True)["links"][0] == "http://crawled.example/"
    assert table["fault"].count() == 1
    assert "redirects and errors: 1, other files: 1" in caplog.text


@pytest.mark.parametrize("name", ["a.warc", "a.warc.gz"])
@pytest.mark.parametrize("lost", [0.1, 0.5, 0.9])
def test_an_archive_that_is_cut_short_says_so(read, caplog, name, lost):
    first, last = (
        (gzip.compress if ".gz" in name else bytes)(record(number, PAGE)) for number in (1, 2)
    )
    assert read(name, first + last[: -int(lost * len(last))])["text"][0] == TEXT
    assert "damaged" in caplog.text


@pytest.mark.parametrize("inner", [False, True])
def test_an_archive_unpacks_no_further_than_the_limit(read, monkeypatch, inner):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED", 2**20)
    spaces = b" " * 2**22
    packed = record(1, gzip.compress(spaces), "200 OK\r\nContent-Encoding: gzip")
    with pytest.raises(retold.InputError, match="unpacks to over"):
        read("a.warc.gz", gzip.compress((packed if inner else record(1, spaces)) * 2))


def test_wet_loses_its_menus(read):
    text = f"Bridge\nHome\nSport\n{STORY}\nMore\n{STORY}\nContact"
    table = read("a.warc.wet", record(1, text, "", "conversion"))
    assert table.select("title", "text").row(0) == ("Bridge", f"{STORY}\nMore\n{STORY}")


def test_an_archive_is_a_graph_of_its_links(tmp_path):
    (tmp_path / "a.warc").write_bytes(
        record(1, '<a href="3">x</a>') + record(2, '<a href="/3">x</a>')
    )
    assert retold.rank(tmp_path / "a.warc")["node"][0] == "http://crawled.example/3"


def test_real_pages(shared_data):
    for page in read_table(shared_data / "formats/html/*.html").iter_rows(named=True):
        path = shared_data / "formats/html" / page["id"].replace(".html", ".expected.json")
        expected = json.loads(path.read_bytes())
        published = datetime.fromisoformat(expected["publishedTime"]).replace(microsecond=0)
        assert page["time"] == published.replace(tzinfo=published.tzinfo or UTC)
        assert page["title"][:15] == expected["title"][:15]


def test_real_feeds_and_archives(shared_data):
    assert read_table(shared_data / "formats/feeds")["time"].count() == 56
    pages = read_table(shared_data / "formats/warc")
    assert pages["source"].to_list() == ["example.com", "an.wikipedia.org", "an.wikipedia.org"]
    assert not pages.select(pl.col("text").str.contains("Menú principal").any()).item()


def test_a_feed_with_impossible_characters(read):
    feed = RSS.replace("Only a title", "a&#55357;&#x1F600;&#99999999999;")
    assert read("a.rss", feed)["title"][1] == "a\ufffd😀\ufffd"


def test_a_feed_whose_entities_multiply_is_refused(read):
    entity = f'\n<!DOCTYPE rss [\n<!ENTITY x "{"x" * 100_000}">\n]>\n<rss '
    with pytest.raises(retold.InputError, match="entities"):
        read("a.rss", RSS.replace("<rss ", entity).replace("Only a title", "&x;" * 20_000))
