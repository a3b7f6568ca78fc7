"""Link each sentence to the earlier ones that it repeats or rewords."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from retold.memes.rewording.options import Rewording as Rewording
from retold.memes.rewording.rarity import UNITS_PER_NAT, Counts, count_terms, load_counts, weigh
from retold.memes.rewording.rarity import Statistics as Statistics
from retold.memes.rewording.sayings import find_sayings, learn_sayings, link_sayings
from retold.memes.rewording.semantic import SentenceModel
from retold.memes.rewording.shortlist import FEWEST_SHARED, shortlist
from retold.memes.rewording.terms import read_blocks
from retold.memes.rewording.translation import learn_table, translated_weight
from retold.memes.rewording.verdict import LEAST_SHARED, convincing
from retold.runtime.arrays import Array, Bools, Rows, offsets_of
from retold.runtime.threads import run_tasks
from retold.runtime.together import together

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
    blocks = read_blocks(texts, first_row)
    sentences = pl.concat(block.sentences for block in blocks)
    old = stored.sentences if stored else None

    # Only the first sentence with a wording is counted and indexed. The others link straight to it.
    digests = sentences["digest"]
    fresh = digests.is_first_distinct()
    if old is not None:
        known = old["digest"].filter(old["digest"].is_in(digests.implode()))
        fresh &= ~digests.is_in(known.implode())
    ends = np.cumsum([len(block.sentences) for block in blocks[:-1]], dtype=int)
    pieces = [*zip((b.terms for b in blocks), np.split(fresh.to_numpy(), ends), strict=True)]
    del blocks

    local = sentences.with_columns(pl.col("document") - first_row)
    if stored is None:
        counted, learned = together(
            partial(count_terms, pieces), partial(learn_sayings, texts, local, pieces)
        )
        stored = Stored(counted | {"sayings": learned})
        if options.measure == "translation":
            stored.statistics["translations"] = learn_table(texts, passages)
    # Studies that were made before sayings were learned have no such table.
    sayings = stored.statistics.get("sayings", pl.DataFrame())
    proverbial = np.zeros(len(sentences), np.bool_)
    if len(sayings):
        sentences = sentences.hstack(find_sayings(sayings, texts, local, pieces))
        proverbial = sentences["wording"].is_not_null().to_numpy()
    indexed, terms = _weigh_all(
        pieces,
        np.split(proverbial, ends),
        load_counts(stored.statistics),
        options.measure == "overlap",
    )
    new = sentences.filter(indexed).with_columns(terms)
    index = new if old is None else pl.concat([old, new])
    places = index.drop("terms")

    pairs = _score_terms(index, len(index) - len(new), stored.statistics.get("translations"))
    if model is not None:
        pairs = convincing(pairs, places, _WORTH_EMBEDDING)
        pairs = _score_meaning(model, pairs, places, _reader(texts, first_row, stored))
    pairs = convincing(pairs, places, options.least_similarity)
    reworded = pairs.hstack(places[pairs["sentence"]]).hstack(_as_earlier(places[pairs["earlier"]]))
    copies = sentences.filter(~fresh)
    repeated = copies.join(_as_earlier(places), left_on="digest", right_on="b_digest").filter(
        pl.col("document") != pl.col("b_document")
    )
    links = pl.concat(map(_as_links, (reworded, repeated.with_columns(score=1.0))))
    if len(sayings):
        said = link_sayings(sayings, places[: len(index) - len(new)], sentences)
        links = pl.concat([links, said.filter(pl.col("score") >= options.least_similarity)])
    links = links.sort("a", "a_start", "b", "b_start", "a_end")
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

    weighed = run_tasks(weigh_piece, list(pending), "Weighing words")
    sizes, values = map(np.concatenate, zip(*weighed, strict=True))
    # Handing pyarrow a NumPy array would make it import pandas.
    parts = (pl.Series(part).to_arrow() for part in (offsets_of(sizes[sizes > 0]), values))
    lists = pa.LargeListArray.from_arrays(*parts)
    return sizes > 0, pl.Series("terms", lists)


def _score_terms(
    index: pl.DataFrame, first_new: int, translations: pl.DataFrame | None
) -> pl.DataFrame:
    """Shortlist pairs, and score each by the share of its weight that stands on both sides."""
    lists = index["terms"]
    terms = Rows(offsets_of(lists.list.len().to_numpy()), lists.explode().to_numpy())
    pairs = shortlist(terms, index["document"].to_numpy(), first_new)
    if translations is not None:
        later, earlier = pairs["sentence"].to_numpy(), pairs["earlier"].to_numpy()
        credit = translated_weight(terms, later, earlier, translations)
        pairs = pairs.with_columns(pl.col("shared") + credit)
    return pairs.with_columns(score=2 * pl.col("shared") / pl.col("total"))


def _reader(texts: pl.Series, first_row: int, stored: Stored) -> Callable[[pl.Series], pl.Series]:
    def read(rows: pl.Series) -> pl.Series:
        """Give the texts of ascending rows."""
        new = texts.gather(rows.filter(rows >= first_row) - first_row)
        old = rows.filter(rows < first_row)
        return pl.concat([stored.fetch(old), new]) if stored.fetch and len(old) else new

    return read


def _score_meaning(
    model: SentenceModel,
    pairs: pl.DataFrame,
    places: pl.DataFrame,
    read: Callable[[pl.Series], pl.Series],
) -> pl.DataFrame:
    """Replace the scores with the model's, embedding only the sentences of these pairs."""
    wanted, ends = np.unique(pairs.select("sentence", "earlier").to_numpy(), return_inverse=True)
    spans = places[wanted]
    rows = spans["document"].unique(maintain_order=True)
    texts = read(rows).gather(spans["document"].rle_id())
    sentences = texts.str.slice(spans["start"], spans["end"] - spans["start"])
    return pairs.with_columns(score=model.similarities(sentences, ends[:, 0], ends[:, 1]))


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
