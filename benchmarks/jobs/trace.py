"""`trace` and `add`: speed beside tantivy, growth with size, and accuracy.

FILE is a JSON Lines file of documents. `--only` picks the groups:

    speed     file to study, beside tantivy indexing the same texts
    add       the last 1% of the documents, and every 100th, beside a new trace
    parents   how often a reply's heaviest edge is its true parent, if FILE has `parent`
    planted   invented memes in which each copy changes 15% of the words
    growth    FILE at one and ten times its size
    gigabyte  FILE grown to 1 GB of text

A file grows by copies in which the words are spelt differently, so that each copy shares as much
within itself as the original does, and nothing with the others.
"""

import multiprocessing
import random
import re
import shutil
import string
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

import polars as pl

import retold
from benchmarks.harness import Contender, Trial
from retold.evaluation.flow import score_flow
from retold.evaluation.memes import score_memes
from retold.evaluation.planted import plant_news


@cache
def _scratch() -> tempfile.TemporaryDirectory:
    return tempfile.TemporaryDirectory(prefix="retold-benchmark-")


def _new_path() -> Path:
    return Path(tempfile.mkdtemp(dir=_scratch().name)) / "study"


def _read(path: Path) -> pl.DataFrame:
    return pl.read_ndjson(path, infer_schema_length=None)


def _warm_up() -> None:
    news = plant_news(300).documents
    retold.add(retold.trace(news[10:], _new_path()), news[:10])


def _found(study: retold.Study) -> str:
    return f"{len(study.influence):,} documents, {len(study.memes):,} memes"


def _trace(data, threads: int, quality=_found, **options) -> Trial:
    _warm_up()
    return Trial(lambda: retold.trace(data, _new_path(), threads=threads, **options), quality)


def _tantivy(path: Path, threads: int) -> Trial:
    import tantivy

    texts = _read(path)["text"].drop_nulls().to_list()
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("text")
    schema = builder.build()

    def index() -> None:
        folder = _new_path().parent
        writer = tantivy.Index(schema, path=str(folder)).writer(256_000_000, threads)
        for text in texts:
            writer.add_document(tantivy.Document(text=text))
        writer.commit()
        writer.wait_merging_threads()

    return Trial(index)


def _add(path: Path, scattered: bool, threads: int) -> Trial:
    _warm_up()
    documents = _read(path).sort("time", maintain_order=True)
    row = pl.int_range(pl.len())
    held_out = row % 100 == 50 if scattered else row >= pl.len() * 0.99
    new = _new_path().with_name("new.jsonl")
    documents.filter(held_out).write_ndjson(new)
    study = retold.trace(documents.filter(~held_out), _new_path())
    copies = [shutil.copytree(study.path, _new_path(), copy_function=_link) for _ in range(3)]
    return Trial(lambda: retold.add(copies.pop(), new, threads=threads), _found)


def _link(source: str, copy: str) -> None:
    Path(copy).hardlink_to(source)


def _true_parents(documents: pl.DataFrame) -> pl.DataFrame:
    """The replies that are dated after their parent, and share five 8-word shingles with it."""

    def shingles(text: str | None) -> set[tuple[str, ...]]:
        words = re.findall(r"\w+", (text or "").lower())
        return {tuple(words[at : at + 8]) for at in range(len(words) - 7)}

    replies = documents.join(documents, left_on="parent", right_on="id").filter(
        pl.col("time") > pl.col("time_right")
    )
    texts = replies.select("text", "text_right").iter_rows()
    quoting = [len(shingles(reply) & shingles(parent)) >= 5 for reply, parent in texts]
    return replies.filter(quoting).select(document="id", borrows_from="parent")


def _parents(path: Path, threads: int) -> Trial:
    documents = _read(path)
    gold = _true_parents(documents)

    def quality(study: retold.Study) -> str:
        return f"{score_flow(study.flow, gold).heaviest:.3f} of {len(gold):,} replies"

    return _trace(documents.drop("parent", "links", strict=False), threads, quality)


def _planted(memes: str, threads: int) -> Trial:
    news = plant_news(10_000, mutation=0.15, seed=2027)

    def quality(study: retold.Study) -> str:
        found = score_memes(study.memes, study.mentions, news.mentions)
        parent = score_flow(study.flow, news.flow).heaviest
        return (
            f"precision {found.precision:.3f}, recall {found.recall:.3f}, "
            f"origin {found.origin:.3f}, parent {parent:.3f}"
        )

    return _trace(news.documents, threads, quality, memes=memes)


def _grow(path: Path, times: int | None, grown: Path) -> None:
    documents = _read(path).select("id", "time", "source", "text").drop_nulls("text")
    texts = documents["text"].str.replace_all(r"https?://\S+", "")
    copies = []
    for copy in range(times or -(-(10**9) // texts.str.len_bytes().sum())):
        letters = "".join(random.Random(copy).sample(string.ascii_lowercase, 26))
        spelling = list(string.ascii_letters), list(letters + letters.upper())
        names = pl.col("id", "source") + f"/{copy}"
        copies.append(documents.with_columns(names, text=texts.str.replace_many(*spelling)))
    pl.concat(copies).sort("time", maintain_order=True).write_ndjson(grown)


def _grown(path: Path, times: int | None, threads: int) -> Trial:
    grown = _new_path().with_name("grown.jsonl")
    # Another process makes the file, so that its memory does not count as ours.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        process.submit(_grow, path, times, grown).result()
    return _trace(grown, threads)


def contenders(path: Path) -> list[Contender]:
    listed = [
        Contender("speed", "retold trace", partial(_trace, path)),
        Contender("speed", "--memes shingles", partial(_trace, path, memes="shingles")),
        Contender("speed", "tantivy, indexing only", partial(_tantivy, path)),
        Contender("add", "retold trace", partial(_trace, path)),
        Contender("add", "retold add, the last 1%", partial(_add, path, False)),
        Contender("add", "retold add, every 100th", partial(_add, path, True)),
        *(
            Contender("planted", f"--memes {memes}", partial(_planted, memes))
            for memes in ("both", "shingles", "sentences")
        ),
        Contender("growth", "retold trace", partial(_grown, path, 1)),
        Contender("growth", "ten times the documents", partial(_grown, path, 10)),
        Contender("gigabyte", "retold trace", partial(_grown, path, None)),
    ]
    if "parent" in pl.read_ndjson(path, n_rows=1).columns:
        listed.append(Contender("parents", "retold trace", partial(_parents, path)))
    return listed
