"""Search a study, or documents that are traced first, against tantivy's own parser and snippets.

Both sides give twenty hits with their fields and highlighted snippets.
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import tantivy

import retold
from benchmarks.harness import Contender, Trial
from retold.api.search import open_index
from retold.index.request import Request

QUERIES, HITS = 200, 20
SHAPES = ("{0}", "{0} {1}", "{0} AND {1}", '"{0} {1}"', "{0} {1} {2} {3} {4}", "{0} {1} -{4}")
# tantivy's parser cannot read these.
EXPANDING = ("{0:.3}*", "{0}~1 {1}")


def draw_queries(texts: pl.Series, shapes) -> list[str]:
    """Take runs of words from random texts, so that words are as common as they are in print."""
    random = np.random.default_rng(0)
    words = texts.sample(5000, with_replacement=True, seed=0).str.to_lowercase().str.split(" ")
    words = words.list.filter(pl.element().str.contains(r"^\p{L}+$"))
    runs = words.filter(words.list.len() >= 5).head(QUERIES).to_list()
    return [
        shapes[at % len(shapes)].format(*run[random.integers(len(run) - 4) :])
        for at, run in enumerate(runs)
    ]


def by_tantivy(study, folder: Path, count=True, weight=None):
    documents = study.documents.join(
        study.influence, left_on="id", right_on="document", maintain_order="left"
    )
    fields = ["text", "title"] if documents["title"].count() else ["text"]
    builder = tantivy.SchemaBuilder()
    for name in ("id", "time", "source", "title", "text"):
        builder.add_text_field(name, True, tokenizer_name="default" if name in fields else "raw")
    builder.add_float_field("flow", fast=True)
    folder.mkdir()
    index = tantivy.Index(schema := builder.build(), str(folder))
    rows = documents.select("id", "time", "source", "title", "text").cast(pl.String).fill_null("")
    rows = rows.with_columns(flow=documents["score"] * len(rows))
    with index.writer(1 << 30, 1) as writer:
        for line in rows.write_ndjson().split("\n")[:-1]:
            writer.add_json(line)
    index.reload()
    searcher = index.searcher()

    def search(text):
        query = index.parse_query(text, fields)
        snippets = tantivy.SnippetGenerator.create(searcher, query, schema, "text")
        hits = []
        for score, address in searcher.search(query, HITS, count, weight_by_field=weight).hits:
            snippet = snippets.snippet_from_doc(document := searcher.doc(address))
            hits.append((score, document.to_dict(), snippet.fragment(), snippet.highlighted()))
        return hits

    return search


def by_retold(study, rank):
    return lambda query: retold.search(study, query, rank=rank, limit=HITS)


def with_facets(study):
    def search(query):
        index, request = open_index(study), Request(query)
        return index.search(request, count=True), index.summarize(request)

    return search


def contenders(path: Path) -> list[Contender]:
    def contender(group, name, start, shapes=SHAPES):
        def prepare(threads):
            scratch = TemporaryDirectory()
            if path.is_dir():
                study = retold.Study.open(path)
            else:
                study = retold.trace(path, Path(scratch.name) / "study")
            queries = draw_queries(study.documents["text"], shapes)
            search = start(study, Path(scratch.name) / "bare")
            search(queries[0])

            def run(scratch=scratch):
                ends = [time.perf_counter()]
                for query in queries:
                    search(query)
                    ends.append(time.perf_counter())
                return 1000 * np.diff(ends)

            def quality(times):
                return "median {:.1f} ms, 95th {:.1f} ms".format(*np.percentile(times, [50, 95]))

            return Trial(run, quality)

        return Contender(f"{QUERIES} queries, {group}", name, prepare)

    def ours(rank):
        return lambda study, folder: by_retold(study, rank)

    def bare(**options):
        return lambda study, folder: by_tantivy(study, folder, **options)

    return [
        contender("by text", "retold --rank text", ours("text")),
        contender("by text", "tantivy", bare()),
        contender("by text", "tantivy, without its count of hits", bare(count=False)),
        contender("by flow", "retold", ours("flow")),
        contender("by flow", "tantivy, weighted by PageRank", bare(count=False, weight="flow")),
        contender("wildcard and fuzzy", "retold", ours("flow"), EXPANDING),
        contender("with facets and histogram", "retold", lambda study, folder: with_facets(study)),
    ]
