"""A table of the words that a corpus puts in each other's place, and the credit that it gives."""

from typing import NamedTuple

import numpy as np
import polars as pl

from retold.memes.rewording.terms import STEM_LETTERS, terms_between
from retold.runtime.arrays import Array, Ids, Rows
from retold.runtime.integers import signed
from retold.runtime.jit import kernel
from retold.runtime.threads import run_blocks
from retold.text.words import split_words

MOST_PASSAGES = 100_000
MOST_CHARACTERS = 1000
# One swap may be chance, and a probability from a few is shrunk towards zero.
_FEWEST_SWAPS = 2
_PRIOR_SWAPS = 2
_LEAST_PROBABILITY = 0.02


class _Swaps(NamedTuple):
    """The columns of the table, sorted by stem."""

    stems: Array
    others: Array
    chances: Array


def _in_context(texts: pl.Series, passages: pl.DataFrame, side: str) -> pl.DataFrame:
    """Give each term of one side of the passages, with the terms before and after it."""
    start = passages[f"{side}_start"]
    length = (passages[f"{side}_end"] - start).clip(upper_bound=MOST_CHARACTERS)
    words = split_words(texts.gather(passages[side]).str.slice(start, length), stem=STEM_LETTERS)
    offsets, terms = terms_between(words, words.offsets)[0]
    owners = np.repeat(np.arange(len(passages), dtype=np.int32), np.diff(offsets))
    passage, term = pl.col("passage"), pl.col(side)
    return (
        pl.DataFrame({"passage": owners, side: terms >> 8})
        .with_columns(before=term.shift(1), after=term.shift(-1))
        .filter(passage.shift(1) == passage.shift(-1))
        .unique(["passage", "before", "after"], keep="none")
    )


def learn_table(texts: pl.Series, passages: pl.DataFrame | None) -> pl.DataFrame:
    """Give the probability that a term, when it is replaced, is replaced by another.

    Two terms swap where they stand between the same two terms on both sides of a passage.
    """
    swaps = pl.DataFrame(schema={"a": pl.UInt32, "b": pl.UInt32, "before": pl.UInt32})
    if passages is not None and len(changed := passages.filter(pl.col("score") < 1)):
        changed = changed.gather_every(len(changed) // MOST_PASSAGES + 1)
        a, b = (_in_context(texts, changed, side) for side in "ab")
        swaps = a.join(b, on=["passage", "before", "after"]).filter(pl.col("a") != pl.col("b"))
    # A swap counts once for each term that it follows, so that one form letter teaches nothing.
    both_ways = pl.concat(
        swaps.select("before", term=old, other=new) for old, new in ("ab", "ba")
    ).unique()
    probability = pl.col("len") / (pl.sum("len").over("term") + _PRIOR_SWAPS)
    return (
        both_ways.group_by("term", "other")
        .len()
        .with_columns(probability=probability)
        .filter(pl.col("len") >= _FEWEST_SWAPS, pl.col("probability") >= _LEAST_PROBABILITY)
        .select("term", "other", "probability")
        .sort("term", "other")
    )


@kernel
def _weight_in(values: Array, first: int, last: int, stem: int) -> int:
    found = 0
    for at in range(first, last):
        if values[at] >> 8 == stem:
            found = values[at] & 255
    return found


@kernel
def _credit(terms: Rows, left: Ids, right: Ids, swaps: _Swaps, out: Array) -> None:
    offsets, values = terms
    stems, others, chances = swaps
    for pair in range(left.size):
        first, last = offsets[left[pair]], offsets[left[pair] + 1]
        start, stop = offsets[right[pair]], offsets[right[pair] + 1]
        for at in range(first, last):
            stem, own = signed(values[at] >> 8), signed(values[at] & 255)
            if _weight_in(values, start, stop, stem):
                continue
            best = 0.0
            for entry in range(np.searchsorted(stems, stem), stems.size):
                if stems[entry] != stem:
                    break
                if not _weight_in(values, first, last, others[entry]):
                    weight = min(own, _weight_in(values, start, stop, others[entry]))
                    best = max(best, chances[entry] * weight)
            out[pair] += best


def translated_weight(terms: Rows, left: Ids, right: Ids, table: pl.DataFrame) -> Array:
    """Give the weight that each pair shares through the table, beyond its equal terms."""
    stems, others = (table[name].to_numpy().astype(np.int64) for name in ("term", "other"))
    swaps = _Swaps(stems, others, table["probability"].to_numpy(writable=True))
    out = np.zeros(left.size)

    def credit(start: int, stop: int) -> None:
        for one, other in ((left, right), (right, left)):
            part = slice(start, stop)
            _credit(terms, one[part], other[part], swaps, out[part])

    run_blocks(credit, left.size, 1 << 15, "Translating")
    return out / 2
