"""Sayings: four words, of which one may change, that turn up in sentences with nothing else alike.

So few words prove nothing about two sentences. The evidence is in the whole corpus, so sayings are
learned with its other statistics, and then looked up.
"""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from retold.memes.rewording.rarity import counts_at_rate, expected_rates
from retold.memes.rewording.terms import LONG_WORD, STEM_LETTERS
from retold.memes.spans import cut_spans, expand_ranges
from retold.runtime.arrays import Array, Bools, Rows, offsets_of
from retold.runtime.threads import run_tasks
from retold.text.words import split_words

WORDS = 4
# Rates, in uses for each sentence. "On" is a joint, "put" is ordinary, "hog" is at least uncommon.
_JOINT, _ORDINARY, _UNCOMMON, _RARE, _VERY_RARE = 1 / 30, 1 / 100, 1 / 500, 1 / 2000, 1 / 5000
_SHORTEST_END = 3
_MOSTLY = 0.75
# A phrase with more uses than this, and than a rare word has, is everyday language.
_MOST_USES = 50
_MIX = np.uint32(0x9E3779B1)
_TERMS = [f"term{step}" for step in range(WORDS)]
_COUNTS = [f"count{step}" for step in range(WORDS)]
_LOWER_CASE = r"^[\p{Ll}\s'’-]+$"

type Pieces = Sequence[tuple[Rows, Bools]]


class _Vocabulary:
    """Hashed counts of the terms in the wanted rows, which tell words of two lengths apart."""

    def __init__(self, pieces: Pieces) -> None:
        self.sentences = sum(int(wanted.sum()) for _, wanted in pieces)
        self.most_uses = _MOST_USES + self.sentences * _RARE
        bits = min(max(self.sentences.bit_length() + 3, 18), 25)
        self._shift, self._table = np.uint32(32 - bits), np.zeros(1 << bits, np.int32)
        for (offsets, values), wanted in pieces:
            slots = values[wanted.repeat(np.diff(offsets))] * _MIX >> self._shift
            np.add.at(self._table, slots, np.int32(1))

    def counts(self, terms: Array) -> Array:
        return self._table.take(terms * _MIX >> self._shift)

    def rates(self, terms: Array) -> Array:
        return expected_rates(terms, self.counts(terms), self.sentences)


def _phrases(pieces: Pieces, starts: Callable[[Array], Array]) -> pl.DataFrame:
    """List the phrases that start where `starts` says of a piece, and end in the same sentence."""
    before = offsets_of(np.array([wanted.size for _, wanted in pieces]))

    def of_piece(piece: int) -> pl.DataFrame:
        (offsets, values), wanted = pieces[piece]
        at = starts(values)
        rows = np.searchsorted(offsets, at, side="right") - 1
        whole = at + WORDS <= offsets[rows + 1]
        at, rows = at[whole], rows[whole]
        terms = {name: values[at + step] for step, name in enumerate(_TERMS)}
        places = {"sentence": before[piece] + rows, "word": at - offsets[rows]}
        return pl.DataFrame(places | {"fresh": wanted[rows]} | terms)

    return pl.concat(run_tasks(of_piece, range(len(pieces))))


def _candidates(pieces: Pieces, vocabulary: _Vocabulary) -> pl.DataFrame:
    """List the phrases that have an uncommon word at each end, and a joint between them."""

    def starts(values: Array) -> Array:
        counts, shapes = vocabulary.counts(values), values & 255
        ends = counts <= int(vocabulary.sentences * _UNCOMMON + vocabulary.most_uses)
        ends &= (shapes >= _SHORTEST_END) & (shapes <= LONG_WORD)
        joints = counts > joint_counts.take(shapes)
        return np.flatnonzero(ends[: 1 - WORDS] & ends[WORDS - 1 :] & (joints[1:-2] | joints[2:-1]))

    joint_counts = counts_at_rate(_JOINT, vocabulary.sentences)
    found = _phrases(pieces, starts).filter("fresh")
    terms = [found[name].to_numpy() for name in _TERMS]
    counts = run_tasks(vocabulary.counts, terms)
    inner = (expected_rates(terms[step], counts[step], vocabulary.sentences) for step in (1, 2))
    return found.with_columns(
        *map(pl.Series, _COUNTS, counts, strict=True), jointed=np.minimum(*inner) > _JOINT
    )


def _frames(phrases: pl.DataFrame, vocabulary: _Vocabulary) -> pl.DataFrame:
    """List the uses of each frame: a phrase less the word at `gap`.

    A frame is `bound` if it holds a third of the uses of its rarest word. `ends` counts the
    commoner of the phrase's two end words in the rest of the corpus.
    """
    total, uses = vocabulary.sentences, pl.col("uses")
    own = 2 * uses  # A saying's words often come twice: "but it is still a pig".
    parts = []
    for gap in range(WORDS):
        kept = [step for step in range(WORDS) if step != gap]
        # A very rare word that opens the frame may have its literal uses besides.
        spare = pl.col("jointed") * (total * _VERY_RARE if gap == WORDS - 1 else 0)
        parts.append(
            phrases.lazy()
            .with_columns(anchor=pl.min_horizontal(_COUNTS[step] for step in kept))
            .filter(
                pl.col("anchor").is_between(2, 3 * vocabulary.most_uses),
                pl.col(_COUNTS[gap]) <= total * _UNCOMMON + vocabulary.most_uses,
            )
            .with_columns(frame=pl.struct(_TERMS[step] for step in kept).hash(gap))
            .with_columns(uses=pl.len().over("frame").cast(pl.Int32), filler=_TERMS[gap])
            .with_columns(
                ends=pl.max_horizontal(_COUNTS[0], _COUNTS[-1]) - own,
                gap=pl.lit(gap),
                bound=pl.col("anchor") <= 3 * uses,
            )
            .filter(
                uses.is_between(2, vocabulary.most_uses),
                pl.col("anchor") <= 3 * uses + spare,
                pl.col(_COUNTS[gap]) - own <= total * _UNCOMMON,
                pl.col("ends") <= total * _UNCOMMON,
            )
            .filter(pl.col("ends").min().over("frame") <= total * _RARE)
            .collect()
        )
    return pl.concat(parts)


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
        after=whole.str.slice(end),
    )


def _mark_novel(uses: pl.DataFrame, pieces: Pieces, vocabulary: _Vocabulary) -> pl.Series:
    """Mark the uses whose other telling words mostly stand in no earlier use of their frame."""
    parts, before = [], 0
    numbered = uses.with_row_index("use").sort("sentence")
    for (offsets, values), wanted in pieces:
        low, high = numbered["sentence"].search_sorted(pl.Series([before, before + wanted.size]))
        rows = numbered["sentence"][low:high].to_numpy() - before
        owner, at = expand_ranges(offsets[rows], offsets[rows + 1])
        parts.append((owner + low, values[at]))
        before += wanted.size
    owners, terms = map(np.concatenate, zip(*parts, strict=True))
    echoes = (
        numbered.select("use", "frame", *_TERMS)[owners]
        .with_columns(term=terms)
        .filter(vocabulary.rates(terms) < _ORDINARY, *(pl.col("term") != pl.col(t) for t in _TERMS))
        .group_by("use", maintain_order=True)
        .agg(pl.first("frame"), pl.col("term").unique())
        .explode("term")
        .with_columns(new=pl.struct("frame", "term").is_first_distinct())
        .group_by("use")
        .agg(pl.mean("new"))
        .filter(pl.col("new") < _MOSTLY)
    )
    return ~pl.int_range(len(uses), dtype=pl.UInt32, eager=True).is_in(echoes["use"].implode())


def _mark_literal(uses: pl.DataFrame, texts: pl.Series) -> pl.Series:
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
    played_on = (wordings >= 2) & (pl.min("ends") <= sentences * _VERY_RARE)
    striking = (novel >= 2) & played_on & pl.all("jointed") & closes.all()
    bound = pl.all("bound") | (played_on & (pl.max("ends") <= sentences * _RARE))
    return (established | striking) & bound & (wordings <= pl.max_horizontal(3, uses // 3))


def learn_sayings(texts: pl.Series, sentences: pl.DataFrame, pieces: Pieces) -> pl.DataFrame:
    """List the wordings of the corpus's sayings: their terms, and the number of the `saying`."""
    vocabulary = _Vocabulary(pieces)
    uses = _locate(_frames(_candidates(pieces, vocabulary), vocabulary), sentences, texts)
    # Names and titles have capitals, but so has the first word of any sentence.
    letters = pl.col("text").str.slice((pl.col("word") == 0).cast(pl.Int32))
    uses = uses.filter(letters.str.contains(_LOWER_CASE))
    uses = uses.filter(pl.struct("frame", "document").is_first_distinct())
    uses = uses.with_columns(novel=_mark_novel(uses, pieces, vocabulary))
    uses = uses.filter(_is_saying(vocabulary.sentences).over("frame"))
    return (
        uses.with_columns(literal=_mark_literal(uses, texts))
        .filter(pl.mean("literal").over("frame") < 0.5)
        .sort("uses", descending=True, maintain_order=True)
        .unique(_TERMS, keep="first", maintain_order=True)
        .select(*_TERMS, saying=pl.col("frame").rank("dense"))
    )


def find_sayings(
    sayings: pl.DataFrame, texts: pl.Series, sentences: pl.DataFrame, pieces: Pieces
) -> pl.DataFrame:
    """Give each sentence's first saying, or nulls: its `wording`, a row of sayings, and span."""
    ends = [np.zeros(1 << 16, np.bool_) for _ in range(2)]
    for marks, name in zip(ends, (_TERMS[0], _TERMS[-1]), strict=True):
        marks[sayings[name].to_numpy() >> 16] = True

    def starts(values: Array) -> Array:
        at = np.flatnonzero(ends[0].take(values[: 1 - WORDS] >> 16))
        return at.compress(ends[1].take(values[at + WORDS - 1] >> 16))

    found = (
        _phrases(pieces, starts)
        .join(sayings.with_row_index("wording"), on=_TERMS, maintain_order="left")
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
