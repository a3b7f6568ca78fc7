"""Each job takes each format, and loads no reader that it does not need."""

import shutil
import subprocess
import sys

import networkx as nx
import polars as pl
import pytest

import retold
from retold.tables.write import write_table
from tests.study.posts import SAYING

TEXTS = [SAYING, SAYING, "Another text, which has nothing to do with those two at all."]
TABLES = ["a.csv", "a.tsv.gz", "a.jsonl", "a.json", "a.parquet", "a.arrow", "a.xlsx"]
MESSAGE = "Message-ID: <{0}@example.org>\nFrom: w{0}@example.org\nSubject: {1}\n\n{1}\n"
PAGE = "<html><body><nav><a href='/'>Home</a></nav><p>{1}</p></body></html>"
# A file's start, what it has for each text, and its end.
FILES = {
    "a.txt": ("", "{1}\n", ""),
    "a.mbox": ("", f"From w@example.org Thu Mar 14 21:30:05 2024\n{MESSAGE}\n", ""),
    "a.rss": (
        "<rss><channel>",
        "<item><guid>{0}</guid><title>{1}</title></item>",
        "</channel></rss>",
    ),
    "a.wet": (
        "",
        "WARC/1.0\r\nWARC-Type: conversion\r\nWARC-Target-URI: http://example.org/{0}\r\n"
        "Content-Type: text/plain\r\nContent-Length: {2}\r\n\r\n{1}\r\n\r\n",
        "",
    ),
}
FOLDERS = {"texts": ("{}.txt", "{1}"), "mail": ("{}.eml", MESSAGE), "pages": ("{}.html", PAGE)}


def save(path):
    if path.name.removesuffix(".zst") in TABLES:
        write_table(pl.DataFrame({"id": list("abc"), "text": TEXTS}), path)
    elif path.name in FILES:
        start, each, end = FILES[path.name]
        parts = (each.format(at, text, len(text)) for at, text in enumerate(TEXTS))
        path.write_bytes((start + "".join(parts) + end).encode())
    elif path.name in FOLDERS:
        path.mkdir()
        name, content = FOLDERS[path.name]
        for at, text in enumerate(TEXTS):
            (path / name.format(at)).write_text(content.format(at, text))
    elif path.suffix == ".zip":
        shutil.make_archive(path.with_suffix(""), "zip", save(path.with_suffix("")))
    else:
        save(path.parent)
    return path


@pytest.mark.parametrize("name", [*TABLES, *FILES, *FOLDERS, "pages.zip", "texts/*.txt"])
def test_jobs_on_documents(tmp_path, name):
    path = save(tmp_path / name)
    assert retold.dedupe(path).clusters["size"].to_list() == [2]
    assert retold.neighbors([SAYING], against=path, k=2).table["score"].to_list() == [1, 1]
    assert retold.passages(path, with_text=True)["a_text"].str.head(40).to_list() == [SAYING[:40]]
    assert retold.trends(path, window="all")["texts"][0] == 3
    study = retold.add(retold.trace([f"So {SAYING}"], tmp_path / "study"), path)
    assert study.memes["documents"].to_list() == [3]


@pytest.mark.parametrize("name", TABLES)
def test_jobs_on_graphs(tmp_path, name):
    edges = pl.DataFrame({"source": ["007", "7", "7"], "target": ["7", "007", "x"]})
    (days := tmp_path / "days").mkdir()
    for day in "12":
        write_table(edges, path := days / f"{day}{name}")
    assert retold.rank(path).equals(retold.rank(edges))
    assert retold.compare(path, edges)["similarity"].to_list() == pytest.approx([1] * 5)
    assert retold.watch(days).table["alarm"].to_list() == [False, False]


def test_a_csv_loads_no_other_reader(tmp_path):
    script = "import retold, sys; retold.dedupe(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, save(tmp_path / "a.csv")])
    others = (
        "babel fast_mail_parser fastexcel fastwarc feedparser pandas resiliparse w3lib xlsxwriter"
    )
    assert set(others.split()) & set(loaded.decode().split()) == set()


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_rank_takes_the_graphs_that_compare_does(tmp_path, kind):
    graph = kind([("a", "b"), ("b", "c")])
    graph.add_node("alone")
    nx.write_graphml(graph, tmp_path / "a.graphml")
    for data in (graph, tmp_path / "a.graphml"):
        assert dict(retold.rank(data).rows()) == pytest.approx(nx.pagerank(graph), abs=1e-5)


@pytest.mark.parametrize(
    ("name", "nodes"),
    [
        ("graph/chesapeake.mtx", 39),
        ("graph/quakers-network.graphml", 96),
        ("snap/as19980201.txt", 3311),
    ],
)
def test_real_graphs(shared_data, name, nodes):
    assert retold.rank(shared_data / "formats" / name).height == nodes


@pytest.mark.parametrize("name", [*TABLES, *FILES, "a.jsonl.zst"])
def test_standard_input(tmp_path, monkeypatch, name):
    path = save(tmp_path / name)
    with path.open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert retold.dedupe("-").clusters["size"].to_list() == [2]
    with path.open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        piped, listed = (retold.trends(data, window="all") for data in ("-", TEXTS))
    assert piped["term", "count", "texts"].equals(listed["term", "count", "texts"])
