"""How much it says that two sentences share a term."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from retold.memes.rewording.everyday import everyday_stems
from retold.memes.rewording.terms import LONG_WORD, UNSPACED_TERM
from retold.runtime.arrays import Array, Bools, Rows
from retold.runtime.integers import signed
from retold.runtime.jit import bare_kernel, inline
from retold.runtime.prefetch import prefetch

type Statistics = dict[str, pl.DataFrame]

UNITS_PER_NAT = 16
_HEAVIEST_NATS = 9.0
_EVEN_NATS = 3.0
# A phrase that spreads becomes predictable by spreading, so its words keep this share of their IDF.
_LEAST_SHARE = 0.3
# A pair of words seen only this often may be the very meme that is being judged.
_FREE_PAIRS = 4
_PRIOR_PAIRS = 5
# Only scripts without spaces reach this, and then the rarest terms stand for the sentence.
MOST_TERMS = 128

# A small corpus cannot tell "the" from "lipstick", but short words are common in any language.
# So every count starts as if so many sentences had been read, at these rates for each shape.
_PRIOR_SENTENCES = 4000.0
_PRIOR_RATES = np.array([0, 0.2, 0.15, 0.05, 0.01, 0.002, 0.001, 0.0005, 0.001, 0.001, 0.001])
_PRIOR_EVERYDAY_USES = 400
# Counts up to this rank alike, or a near copy's words would crowd out those that a third text has.
_FEW_USES = 4
_AHEAD = 32


class Counts(NamedTuple):
    """Hashed counts of terms and of neighbouring terms. Both sizes are powers of two."""

    terms: Array
    pairs: Array
    sentences: int


@inline
def _pair_slot(before: np.uint64, stem: np.uint64, size: int) -> np.uint64:
    key = ((before << np.uint64(24)) | stem) * np.uint64(0x9E3779B97F4A7C15)
    return (key >> np.uint64(32)) & np.uint64(size - 1)


@inline
def _fetch_ahead(values: Array, at: int, terms: Array, pairs: Array) -> None:
    """In a large corpus, the counts of the coming words lie in no cache."""
    coming = min(at + _AHEAD, values.size - 1)
    stem = np.uint64(values[np.uint64(coming)] >> 8)
    prefetch(terms, signed(stem) & terms.size - 1)
    prefetch(pairs, signed(_pair_slot(np.uint64(values[coming - 1] >> 8), stem, pairs.size)))


@bare_kernel
def _count(rows: Rows, wanted: Bools, terms: Array, pairs: Array) -> None:
    offsets, values = rows
    for row in range(wanted.size):
        if wanted[row]:
            before = np.uint64(0)
            for at in range(offsets[row], offsets[row + 1]):
                _fetch_ahead(values, at, terms, pairs)
                stem = np.uint64(values[np.uint64(at)] >> 8)
                terms[stem & np.uint64(terms.size - 1)] += 1
                slot = _pair_slot(before, stem, pairs.size)
                pairs[slot] = min(pairs[slot] + 1, 0xFFFF)
                before = stem


def _empty_counts(words: int, sentences: int) -> Counts:
    bits = max(words.bit_length(), 18)
    terms = np.zeros(1 << min(max(bits - 3, 18), 24), np.uint32)
    return Counts(terms, np.zeros(1 << min(bits - 1, 26), np.uint16), sentences)


def count_totals(blocks: Sequence[tuple[Rows, Bools]]) -> dict[str, int]:
    return {
        "words": sum(rows.values.size for rows, _ in blocks),
        "sentences": sum(int(wanted.sum()) for _, wanted in blocks),
    }


def count_terms(
    blocks: Sequence[tuple[Rows, Bools]], whole: dict[str, int] | None = None
) -> Statistics:
    """Count in the wanted rows of each block, and give the counts as frames to keep.

    With the totals of the `whole` corpus, they are the counts of a part of it, for `add_counts`.
    """
    totals = whole or count_totals(blocks)
    counts = _empty_counts(**totals)
    for rows, wanted in blocks:
        _count(rows, wanted, counts.terms, counts.pairs)

    def above(table: Array, least: int) -> pl.DataFrame:
        slots = np.flatnonzero(table > least)
        return pl.DataFrame({"slot": slots.astype(np.uint32), "count": table[slots]})

    return {
        "totals": pl.DataFrame([totals]),
        "terms": above(counts.terms, 0),
        "pairs": above(counts.pairs, 0 if whole else _FREE_PAIRS),
    }


def add_counts(name: str, parts: pl.DataFrame) -> pl.DataFrame:
    """Sum the counts that several parts have in each slot of the table of that name."""
    sums = parts.group_by("slot").agg(pl.col("count").cast(pl.Int64).sum())
    if name == "pairs":
        sums = sums.filter(pl.col("count") > _FREE_PAIRS)
    most = np.iinfo(parts["count"].clear().to_numpy().dtype).max
    return sums.sort("slot").with_columns(pl.col("count").clip(0, most).cast(parts["count"].dtype))


def load_counts(frames: Statistics) -> Counts:
    counts = _empty_counts(**frames["totals"].row(0, named=True))
    for table, frame in ((counts.terms, frames["terms"]), (counts.pairs, frames["pairs"])):
        table[frame["slot"].to_numpy()] = frame["count"].to_numpy()
    counts.terms[everyday_stems() % counts.terms.size] += _PRIOR_EVERYDAY_USES
    return counts


def expected_rates(terms: Array, counts: Array, sentences: int) -> Array:
    """Give each term's uses for each sentence, as its count and its shape suggest."""
    prior = _PRIOR_SENTENCES * _PRIOR_RATES[terms & 255]
    return (counts + prior) / (sentences + _PRIOR_SENTENCES)  # type: ignore[no-any-return]


def counts_at_rate(rate: float, sentences: int) -> Array:
    """For each shape of term, the highest count whose expected rate is no more than this."""
    counts = rate * (sentences + _PRIOR_SENTENCES) - _PRIOR_SENTENCES * _PRIOR_RATES
    return np.asarray(np.floor(counts), np.int32)


@inline
def _surprise(rate: float) -> float:
    """-log(rate) to within 0.03, from the bits of a float: quick, and the same on any machine."""
    bits = np.float32(rate).view(np.int32)
    return (126.957 - bits * 2.0**-23) * 0.693147


@inline
def _nats(shape: int, count: int, together: int, count_before: int, sentences: int) -> float:
    """A term's IDF, less what the term before it gives away."""
    prior = _PRIOR_SENTENCES * _PRIOR_RATES[np.uint64(shape)]
    rate = (count + prior) * (1 / (sentences + _PRIOR_SENTENCES))
    rate_after = max(together, 0) / (count_before + _PRIOR_PAIRS)
    nats = max(_surprise(rate + rate_after), _LEAST_SHARE * _surprise(rate), 0.0)
    return min(nats, _HEAVIEST_NATS)


@inline
def _part_of_term(shape: int) -> float:
    """The terms of a script without spaces overlap, so each counts for its first character."""
    return (shape - LONG_WORD) * (1 / UNSPACED_TERM) if shape > LONG_WORD else 1.0


@bare_kernel
def _weigh(
    rows: Rows, wanted: Bools, counts: Counts, even: bool, keys: Array, ranked: Array, out: Rows
) -> int:
    offsets, values = rows
    terms, pairs, sentences = counts
    ends, weighed = out
    used = 0
    for row in range(offsets.size - 1):
        first, size = offsets[row], (offsets[row + 1] - offsets[row]) * wanted[row]
        before, count_before = np.uint64(0), sentences
        for step in range(size):  # A loop this short has many cache misses under way at once.
            stem = np.uint64(values[np.uint64(first + step)] >> 8)
            keys[np.uint64(step)] = terms[stem & np.uint64(terms.size - 1)]
            ranked[np.uint64(step)] = pairs[_pair_slot(before, stem, pairs.size)]
            before = stem
        for step in range(size):
            _fetch_ahead(values, first + step, terms, pairs)
            term, count = signed(values[np.uint64(first + step)]), keys[np.uint64(step)]
            shape, together = term & 255, ranked[np.uint64(step)] - _FREE_PAIRS
            nats = _EVEN_NATS if even else _nats(shape, count, together, count_before, sentences)
            nats *= _part_of_term(shape)
            count_before = count
            # A term that stands once in the corpus can lead to no other sentence, so it goes last.
            order = 0x7FFFFFFF if count == 1 else min(max(count, _FEW_USES), 0x7FFFFFFE)
            keys[np.uint64(step)] = order << 32 | term - shape | int(nats * UNITS_PER_NAT + 0.5)

        # Counting the smaller keys sorts a short row without a branch. Repeats leave gaps of zero.
        for step in range(size):
            ranked[np.uint64(step)] = 0
        for step in range(size):
            key, rank = keys[np.uint64(step)], 0
            for at in range(size):
                rank += keys[np.uint64(at)] < key
            ranked[np.uint64(rank)] = key
        last = -1
        for step in range(size):
            key = ranked[np.uint64(step)]
            if key & 255 and used - ends[row] < MOST_TERMS:
                used -= key >> 8 == last  # A repeated term keeps its greatest weight.
                weighed[np.uint64(used)] = key & 0xFFFFFFFF
                used, last = used + 1, key >> 8
        ends[row + 1] = used
    return used


def weigh(rows: Rows, wanted: Bools, counts: Counts, *, even: bool) -> Rows:
    """Give each wanted row's distinct terms and weights, rarest first. `even` weighs all alike."""
    out = Rows(np.zeros_like(rows.offsets), np.empty_like(rows.values))
    keys, ranked = np.empty((2, np.diff(rows.offsets).max(initial=0)), np.int64)
    used = _weigh(rows, wanted, counts, even, keys, ranked, out)
    return Rows(out.offsets, out.values[:used])


@bare_kernel
def _add_surprises(rows: Rows, counts: Counts, out: Array) -> None:
    offsets, values = rows
    terms, pairs, sentences = counts
    for row in range(out.size):
        first, last = offsets[row], offsets[row + 1]
        own = 0xFFFF if last - first > 1 else 0
        for at in range(first + 1, last):
            slot = _pair_slot(
                np.uint64(values[at - 1] >> 8), np.uint64(values[at] >> 8), pairs.size
            )
            own = min(own, signed(pairs[slot]))
        before = np.uint64(0)
        count_before = 0
        for at in range(first, last):
            stem, shape = np.uint64(values[at] >> 8), signed(values[at] & 255)
            count = max(signed(terms[stem & np.uint64(terms.size - 1)]) - own, 0)
            together = signed(pairs[_pair_slot(before, stem, pairs.size)]) - own
            together = together - _FREE_PAIRS if at > first else 0
            out[row] += _nats(shape, count, together, count_before, sentences) * _part_of_term(
                shape
            )
            before, count_before = stem, count


def surprises(rows: Rows, counts: Counts) -> Array:
    """Give how unlikely each phrase is, in nats, in the corpus less the phrase's own copies.

    A phrase stands no more often than its rarest pair of terms, so that count is taken off all the
    others. A slogan thus stays surprising however far it spreads.
    """
    out = np.zeros(rows.offsets.size - 1)
    _add_surprises(rows, counts, out)
    return out
