"""Link each sentence to the earlier ones that it repeats or rewords."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from retold.memes.rewording.frames import first_sentences
from retold.memes.rewording.options import Rewording as Rewording
from retold.memes.rewording.rarity import UNITS_PER_NAT, Counts, count_terms, load_counts, weigh
from retold.memes.rewording.rarity import Statistics as Statistics
from retold.memes.rewording.sayings import find_sayings, learn_sayings, link_sayings
from retold.memes.rewording.semantic import SentenceModel
from retold.memes.rewording.shortlist import FEWEST_SHARED, shortlist
from retold.memes.rewording.terms import read_blocks
from retold.memes.rewording.translation import learn_table, translated_weight
from retold.memes.rewording.verdict import LEAST_SHARED, convincing
from retold.memes.spans import cut_spans
from retold.runtime.arrays import Array, Bools, Rows, offsets_of
from retold.runtime.joining import join_columns
from retold.runtime.together import together
from retold.runtime.waves import stream_tasks

# The model takes milliseconds for a sentence, so it sees only pairs with this much word overlap.
_WORTH_EMBEDDING = 0.15


class Stored(NamedTuple):
    """What earlier batches left, and a function that gives the texts of some of their rows."""

    statistics: Statistics
    sentences: pl.DataFrame | None = None
    fetch: Callable[[pl.Series], pl.Series] | None = None


class Batch(NamedTuple):
    """A batch's links, its part of the sentence index, and the statistics that were used."""

    links: pl.DataFrame
    sentences: pl.DataFrame
    statistics: Statistics


class Meaning(NamedTuple):
    """A model, and a function that gives the text of some rows of the index, in their order."""

    model: SentenceModel
    read: Callable[[pl.DataFrame], pl.Series]


class Sentences(NamedTuple):
    """The sentences of the texts from `first_row` on, and their terms, a block at a time.

    Only the first sentence with a wording is `fresh`, and so counted and indexed. The others link
    straight to it.
    """

    table: pl.DataFrame
    pieces: list[tuple[Rows, Bools]]
    first_row: int

    @property
    def local(self) -> pl.DataFrame:
        return self.table.with_columns(pl.col("document") - self.first_row)

    @property
    def fresh(self) -> pl.Series:
        return pl.Series(np.concatenate([fresh for _, fresh in self.pieces]))


def read_sentences(texts: pl.Series, first_row: int, known: pl.Series | None = None) -> Sentences:
    """`known` has the digests of earlier rows' sentences."""
    blocks = read_blocks(texts, first_row)
    table = pl.concat(block.sentences for block in blocks)
    digests = table["digest"]
    fresh = digests.is_first_distinct()
    if known is not None:
        fresh &= ~digests.is_in(known.filter(known.is_in(digests.implode())).implode())
    ends = np.cumsum([len(block.sentences) for block in blocks[:-1]], dtype=int)
    pieces = [*zip((b.terms for b in blocks), np.split(fresh.to_numpy(), ends), strict=True)]
    return Sentences(table, pieces, first_row)


def index_sentences(
    options: Rewording, texts: pl.Series, sentences: Sentences, statistics: Statistics
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Give the sentences' part of the index, and all of them with their sayings and `fresh`."""
    table, pieces, fresh = sentences.table, sentences.pieces, sentences.fresh
    proverbial = np.zeros(len(table), np.bool_)
    # Studies that were made before sayings were learned have no such table.
    if len(sayings := statistics.get("sayings", pl.DataFrame())):
        table = table.hstack(find_sayings(sayings, texts, sentences.local, pieces))
        proverbial = table["wording"].is_not_null().to_numpy()
    indexed, terms = _weigh_all(
        pieces,
        np.split(proverbial, first_sentences(pieces)[1:-1]),
        load_counts(statistics),
        options.measure == "overlap",
    )
    return table.filter(indexed).with_columns(terms), table.with_columns(fresh=fresh)


def link_sentences(
    options: Rewording,
    statistics: Statistics,
    index: pl.DataFrame,
    first_new: int,
    sentences: pl.DataFrame,
    meaning: Meaning | None,
) -> pl.DataFrame:
    """Link new `sentences`, of which those in the index stand from `first_new` on.

    The index need only hold the earlier sentences that their keys, digests and sayings lead to.
    """
    places = index.drop("terms")
    pairs = _score_terms(index, first_new, statistics.get("translations"))
    if meaning is not None:
        pairs = _score_meaning(meaning, convincing(pairs, places, _WORTH_EMBEDDING), places)
    pairs = convincing(pairs, places, options.least_similarity)
    reworded = pairs.hstack(places[pairs["sentence"]]).hstack(_as_earlier(places[pairs["earlier"]]))
    copies = sentences.filter(~pl.col("fresh"))
    repeated = copies.join(_as_earlier(places), left_on="digest", right_on="b_digest").filter(
        pl.col("document") != pl.col("b_document")
    )
    links = pl.concat(map(_as_links, (reworded, repeated.with_columns(score=1.0))))
    if len(sayings := statistics.get("sayings", pl.DataFrame())):
        said = link_sayings(sayings, places[:first_new], sentences)
        links = pl.concat([links, said.filter(pl.col("score") >= options.least_similarity)])
    return links.sort("a", "a_start", "b", "b_start", "a_end", maintain_order=True)


def link_batch(
    options: Rewording,
    texts: pl.Series,
    *,
    passages: pl.DataFrame | None = None,
    first_row: int = 0,
    stored: Stored | None = None,
) -> Batch:
    """Link the sentences of texts, which are the rows from first_row on, to those of earlier rows.

    Without `stored`, statistics are learned from these texts and their aligned `passages`. Given
    the same statistics, rows get the same links in one batch as in several.
    """
    model = SentenceModel(options.model) if options.measure == "semantic" else None
    old = stored.sentences if stored else None
    read = read_sentences(texts, first_row, None if old is None else old["digest"])
    if stored is None:
        counted, learned = together(
            partial(count_terms, read.pieces),
            partial(learn_sayings, texts, read.local, read.pieces),
        )
        stored = Stored(counted | {"sayings": learned})
        if options.measure == "translation":
            stored.statistics["translations"] = learn_table(texts, passages)
    new, sentences = index_sentences(options, texts, read, stored.statistics)
    index = new if old is None else pl.concat([old, new])
    meaning = Meaning(model, partial(_cut_sentences, texts, first_row, stored)) if model else None
    first_new = len(index) - len(new)
    links = link_sentences(options, stored.statistics, index, first_new, sentences, meaning)
    return Batch(links, new, stored.statistics)


def _weigh_all(
    pieces: list[tuple[Rows, Bools]], proverbial: list[Bools], counts: Counts, even: bool
) -> tuple[Bools, pl.Series]:
    """Mark the wanted sentences that say enough to be matched, and list their weighted terms.

    A `proverbial` sentence, one with a saying, always says enough. This empties `pieces`, so that
    the terms of a large corpus are not held twice over.
    """
    pending = dict(enumerate(pieces))
    pieces.clear()

    def weigh_piece(number: int) -> tuple[Array, Array]:
        offsets, values = weigh(*pending.pop(number), counts, even=even)
        sizes, weights = np.diff(offsets), np.diff(offsets_of(values & 255)[offsets])
        kept = (sizes >= FEWEST_SHARED) & (weights >= LEAST_SHARED * UNITS_PER_NAT)
        kept |= proverbial[number]
        return sizes * kept, values[kept.repeat(sizes)]

    blocks = list(pending)
    sizes, values = join_columns(stream_tasks(weigh_piece, blocks, "Weighing words"), len(blocks))
    # Handing pyarrow a NumPy array would make it import pandas.
    parts = (pl.Series(part).to_arrow() for part in (offsets_of(sizes[sizes > 0]), values))
    lists = pa.LargeListArray.from_arrays(*parts)
    return sizes > 0, pl.Series("terms", lists)


def indexed_terms(index: pl.DataFrame) -> Rows:
    lists = index["terms"]
    return Rows(offsets_of(lists.list.len().to_numpy()), lists.explode().to_numpy())


def _score_terms(
    index: pl.DataFrame, first_new: int, translations: pl.DataFrame | None
) -> pl.DataFrame:
    """Shortlist pairs, and score each by the share of its weight that stands on both sides."""
    terms = indexed_terms(index)
    pairs = shortlist(terms, index["document"].to_numpy(), first_new)
    if translations is not None:
        later, earlier = pairs["sentence"].to_numpy(), pairs["earlier"].to_numpy()
        credit = translated_weight(terms, later, earlier, translations)
        pairs = pairs.with_columns(pl.col("shared") + credit)
    return pairs.with_columns(score=2 * pl.col("shared") / pl.col("total"))


def _cut_sentences(
    texts: pl.Series, first_row: int, stored: Stored, places: pl.DataFrame
) -> pl.Series:
    rows = places["document"].unique(maintain_order=True)
    whole = texts.gather(rows.filter(rows >= first_row) - first_row)
    if stored.fetch and len(old := rows.filter(rows < first_row)):
        whole = pl.concat([stored.fetch(old), whole])
    return cut_spans(whole, places.select("start", "end", row=pl.col("document").rle_id()))


def _score_meaning(meaning: Meaning, pairs: pl.DataFrame, places: pl.DataFrame) -> pl.DataFrame:
    """Replace the scores with the model's, embedding only the sentences of these pairs."""
    wanted, ends = np.unique(pairs.select("sentence", "earlier").to_numpy(), return_inverse=True)
    scores = meaning.model.similarities(meaning.read(places[wanted]), ends[:, 0], ends[:, 1])
    return pairs.with_columns(score=scores)


def _as_earlier(places: pl.DataFrame) -> pl.DataFrame:
    return places.select(pl.all().name.prefix("b_"))


def _as_links(pairs: pl.DataFrame) -> pl.DataFrame:
    return pairs.select(
        a="document",
        a_start="start",
        a_end="end",
        b="b_document",
        b_start="b_start",
        b_end="b_end",
        words=pl.min_horizontal("words", "b_words"),
        score=pl.col("score").clip(upper_bound=1),
    )
