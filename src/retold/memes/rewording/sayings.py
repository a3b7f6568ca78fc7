"""Sayings: four words, of which one may change, that turn up in sentences with nothing else alike.

So few words prove nothing about two sentences. The evidence is in the whole corpus, so sayings are
learned with its other statistics, and then looked up.
"""

import numpy as np
import polars as pl

from retold.memes.rewording.frames import (
    ORDINARY,
    RARE,
    TERMS,
    VERY_RARE,
    WORDS,
    Pieces,
    Vocabulary,
    count_vocabulary,
    first_sentences,
    list_frames,
    phrases_at,
)
from retold.memes.rewording.terms import STEM_LETTERS
from retold.memes.spans import cut_spans, expand_ranges
from retold.runtime.threads import run_tasks
from retold.text.words import split_words

_MOSTLY = 0.75
_LOWER_CASE = r"^[\p{Ll}\s'’-]+$"


def _locate(phrases: pl.DataFrame, sentences: pl.DataFrame, texts: pl.Series) -> pl.DataFrame:
    """Give each phrase's document, start and end, its `text`, and the rest of its sentence."""
    spans = sentences[phrases["sentence"]].select("document", "start", "end")
    whole = cut_spans(texts, spans.rename({"document": "row"}))
    words = split_words(whole, stem=STEM_LETTERS)
    # Cut from its document, a sentence could split into fewer words.
    last = (
        np.minimum(words.offsets[:-1] + phrases["word"].to_numpy() + WORDS, words.offsets[1:]) - 1
    )
    first = np.maximum(last + 1 - WORDS, words.offsets[:-1])
    start = pl.Series(words.starts[first], dtype=pl.Int32)
    end = pl.Series(words.starts[last] + words.lengths[last], dtype=pl.Int32)
    return phrases.with_columns(
        spans["document"],
        start=spans["start"] + start,
        end=spans["start"] + end,
        whole=whole,
        text=whole.str.slice(start, end - start),
        before=whole.str.head(start),
        after=whole.str.slice(end),
    )


def add_telling_terms(uses: pl.DataFrame, pieces: Pieces, vocabulary: Vocabulary) -> pl.DataFrame:
    """Add `telling`, a list of the less ordinary terms in the rest of each use's sentence."""
    parts, before = [], 0
    numbered = uses.with_row_index("use").sort("sentence")
    for (offsets, values), wanted in pieces:
        low, high = numbered["sentence"].search_sorted(pl.Series([before, before + wanted.size]))
        rows = numbered["sentence"][low:high].to_numpy() - before
        owner, at = expand_ranges(offsets[rows], offsets[rows + 1])
        parts.append((owner + low, values[at]))
        before += wanted.size
    owners, terms = map(np.concatenate, zip(*parts, strict=True))
    telling = (
        numbered.select("use", *TERMS)[owners]
        .with_columns(term=terms)
        .filter(vocabulary.rates(terms) < ORDINARY, *(pl.col("term") != pl.col(t) for t in TERMS))
        .group_by("use")
        .agg(telling=pl.col("term").unique())
    )
    return (
        uses.with_row_index("use").join(telling, "use", "left", maintain_order="left").drop("use")
    )


def _mark_novel(uses: pl.DataFrame) -> pl.Series:
    """Mark the uses whose telling words mostly stand in no earlier use of their frame."""
    echoes = (
        uses.select("frame", "telling")
        .with_row_index("use")
        .drop_nulls()
        .explode("telling")
        .with_columns(new=pl.struct("frame", "telling").is_first_distinct())
        .group_by("use")
        .agg(pl.mean("new"))
        .filter(pl.col("new") < _MOSTLY)
    )
    return ~pl.int_range(len(uses), dtype=pl.UInt32, eager=True).is_in(echoes["use"].implode())


def mark_literal(uses: pl.DataFrame, texts: pl.Series) -> pl.Series:
    """Mark the uses with an end word that their document also has elsewhere, outside the phrase."""
    table = uses.select("text", "whole", document=texts.gather(uses["document"]))
    table = table.select(pl.all().str.to_lowercase())

    def elsewhere(pattern: pl.Expr) -> pl.Expr:
        inside, around = (pl.col(name).str.count_matches(pattern) for name in ("whole", "document"))
        return around.cast(pl.Int64) - inside

    ends = (pl.col("text").str.extract(end, 0) for end in (r"^\w+", r"\w+$"))
    most = pl.max_horizontal(elsewhere(pl.format(r"\b{}\b", end)) for end in ends)
    return table.select(most > elsewhere(pl.col("text").str.escape_regex())).to_series()


def _is_saying(sentences: int) -> pl.Expr:
    """Judge a frame by all its uses."""
    uses, novel, wordings = pl.len(), pl.sum("novel"), pl.n_unique("filler")
    # A saying is complete, so a clause can end with it, as none does with "woven into the fabric".
    closes = ~pl.col("after").str.contains(r"^[\s'’-]*\w")
    # Nothing marks where a phrase begins, so a first word that changes may be no part of it.
    usual = pl.col("filler").unique_counts().max()
    settled = (usual >= 2) & (usual * pl.when(pl.first("gap") == 0).then(2).otherwise(3) >= uses)
    established = (novel >= 3) & settled & (3 * closes.sum() >= uses)

    # Rare words that take each other's place make up for few uses, or for a loosely bound word.
    played_on = (wordings >= 2) & (pl.min("ends") <= sentences * VERY_RARE)
    striking = (novel >= 2) & played_on & pl.all("jointed") & closes.all() & (pl.first("gap") > 0)
    bound = pl.all("bound") | (played_on & (pl.max("ends") <= sentences * RARE))
    return (established | striking) & bound & (wordings <= pl.max_horizontal(3, uses // 3))


def locate_uses(frames: pl.DataFrame, sentences: pl.DataFrame, texts: pl.Series) -> pl.DataFrame:
    """Keep each document's first use of each frame, unless it is a name or follows a figure."""
    uses = _locate(frames, sentences, texts)
    # Names and titles have capitals, but so has the first word of any sentence.
    letters = pl.col("text").str.slice((pl.col("word") == 0).cast(pl.Int32))
    is_unit = pl.col("before").str.contains(r"\d\s*\z")  # "5 percent in early trading"
    uses = uses.filter(letters.str.contains(_LOWER_CASE), ~is_unit).drop("before")
    return uses.filter(pl.struct("frame", "document").is_first_distinct())


def judge_uses(uses: pl.DataFrame, vocabulary: Vocabulary) -> pl.DataFrame:
    """From all uses of some frames, keep those of sayings. Without `telling`, all are novel."""
    novel = _mark_novel(uses) if "telling" in uses else True
    return uses.with_columns(novel=novel).filter(_is_saying(vocabulary.sentences).over("frame"))


def learn_sayings(texts: pl.Series, sentences: pl.DataFrame, pieces: Pieces) -> pl.DataFrame:
    """List the wordings of the corpus's sayings: their terms, and the number of the `saying`."""
    vocabulary = count_vocabulary(pieces)
    uses = locate_uses(list_frames(pieces, vocabulary), sentences, texts)
    uses = judge_uses(uses, vocabulary)  # Most fail even so, and it is quicker.
    uses = judge_uses(add_telling_terms(uses, pieces, vocabulary), vocabulary)
    return list_wordings(uses.with_columns(literal=mark_literal(uses, texts)))


def list_wordings(uses: pl.DataFrame) -> pl.DataFrame:
    """From all uses that were judged, in their order, make the table of sayings."""
    return (
        uses.filter(pl.mean("literal").over("frame") < 0.5)
        .sort("uses", "gap", descending=[True, False], maintain_order=True)
        .unique(TERMS, keep="first", maintain_order=True)
        .select(*TERMS, saying=pl.col("frame").rank("dense"))
    )


def find_sayings(
    sayings: pl.DataFrame, texts: pl.Series, sentences: pl.DataFrame, pieces: Pieces
) -> pl.DataFrame:
    """Give each sentence's first saying, or nulls: its `wording`, a row of sayings, and span."""
    ends = [np.zeros(1 << 16, np.bool_) for _ in range(2)]
    for marks, name in zip(ends, (TERMS[0], TERMS[-1]), strict=True):
        marks[sayings[name].to_numpy() >> 16] = True

    before = first_sentences(pieces)

    def likely(piece: int) -> pl.DataFrame:
        values = pieces[piece][0].values
        at = np.flatnonzero(ends[0].take(values[: 1 - WORDS] >> 16))
        at = at.compress(ends[1].take(values[at + WORDS - 1] >> 16))
        return phrases_at(pieces[piece][0], at, before[piece]).filter("fits")

    found = (
        pl.concat(run_tasks(likely, range(len(pieces))))
        .join(sayings.with_row_index("wording"), on=TERMS, maintain_order="left")
        .unique("sentence", keep="first", maintain_order=True)
    )
    located = _locate(found, sentences, texts)
    every = pl.DataFrame({"sentence": np.arange(len(sentences))})
    return every.join(located, on="sentence", how="left", maintain_order="left").select(
        "wording", saying_start="start", saying_end="end"
    )


def link_sayings(sayings: pl.DataFrame, old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """Link each new use of a saying to its first. The spans are the phrases, not the sentences."""

    def uses(sentences: pl.DataFrame, side: str) -> pl.DataFrame:
        return sentences.drop_nulls("wording").select(
            pl.col("document").alias(side),
            pl.col("saying_start").alias(f"{side}_start"),
            pl.col("saying_end").alias(f"{side}_end"),
            pl.col("wording").alias(f"{side}_wording"),
            saying=pl.lit(sayings["saying"]).gather("wording"),
        )

    firsts = pl.concat([uses(old, "b"), uses(new, "b")]).unique("saying", keep="first")
    same = pl.col("a_wording") == pl.col("b_wording")
    return (
        uses(new, "a")
        .join(firsts, on="saying", maintain_order="left")
        .filter(pl.col("a") != pl.col("b"))
        .with_columns(
            words=pl.lit(WORDS, pl.Int32), score=pl.when(same).then(1.0).otherwise(1 - 1 / WORDS)
        )
        .drop("saying", "a_wording", "b_wording")
    )
