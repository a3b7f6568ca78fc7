"""Sentence pairs mixed into a corpus and traced, under each rewording measure.

FILE has the columns a, b and paraphrase. The corpus is the file that RETOLD_CORPUS names, or else
../docs/reuters.jsonl.zst beside it. Each distinct sentence becomes a document, in shuffled order,
with no time and no source.
"""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import retold
from benchmarks.harness import Contender, Trial
from retold.memes.rewording.options import MEASURES
from retold.tables.read import read_table


def mix(pairs, corpus):
    sentences = pl.concat([pairs["a"], pairs["b"]]).unique(maintain_order=True)
    posts = pl.DataFrame({"text": sentences}).with_columns(id="sentence: " + pl.col("text"))
    stories = corpus.select(pl.col("id").cast(pl.String), "time", "source", "text")
    return pl.concat([stories, posts], how="diagonal").sample(fraction=1, shuffle=True, seed=0)


def judge(study, pairs):
    """Boilerplate is no match. It does count as a meme with a story, and as a large meme."""
    pairs = pairs.with_row_index("pair")
    mentions = study.mentions.select("meme", "document").unique()
    is_post = pl.col("document").str.starts_with("sentence: ")
    a, b = (
        pairs.select("pair", document="sentence: " + pl.col(side)).join(mentions, on="document")
        for side in "ab"
    )
    real = study.memes.filter(~pl.col("boilerplate"))
    matched = a.join(b, on=["pair", "meme"]).join(real, on="meme", how="semi")
    touched = pl.concat([a, b]).join(pairs.filter("paraphrase"), on="pair", how="semi")
    with_story = touched.join(mentions.filter(~is_post), on="meme", how="semi")
    pairs = pairs.with_columns(matched=pl.col("pair").is_in(matched["pair"].implode()))
    true = pairs["paraphrase"].sum()
    return {
        "paraphrases in one meme": pairs.filter("paraphrase")["matched"].mean(),
        "other pairs in one meme": pairs.filter(~pl.col("paraphrase"))["matched"].mean(),
        "with a story": with_story["pair"].n_unique() / true,
        "in the largest meme": touched.unique(["meme", "pair"])["meme"].unique_counts().max()
        / true,
    }


def contenders(path: Path) -> list[Contender]:
    corpus = os.environ.get("RETOLD_CORPUS", path.parent.parent / "docs" / "reuters.jsonl.zst")

    def contender(name, **options):
        def prepare(threads):
            pairs = read_table(path)
            documents, folder = mix(pairs, read_table(corpus)), TemporaryDirectory()

            def run(rows=None):
                output = Path(folder.name, "study")
                return retold.trace(documents[:rows], output, threads=threads, **options)

            def quality(study):
                return ", ".join(f"{key} {value:.2%}" for key, value in judge(study, pairs).items())

            run(100)
            return Trial(run, quality)

        return Contender(name, "retold", prepare)

    measures = [contender(measure, rewording=measure) for measure in MEASURES]
    return [*measures, contender("passages alone", memes="shingles")]
