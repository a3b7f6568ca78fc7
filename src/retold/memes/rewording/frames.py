"""Frames: phrases of four words, less one, that hold many of the uses of their rarest word."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from retold.memes.rewording.rarity import counts_at_rate, expected_rates
from retold.memes.rewording.terms import LONG_WORD
from retold.runtime.arrays import Array, Bools, Rows, offsets_of
from retold.runtime.bits import mix
from retold.runtime.jit import bare_kernel, inline
from retold.runtime.threads import run_tasks

WORDS = 4
TERMS = [f"term{step}" for step in range(WORDS)]
# Rates, in uses for each sentence. "On" is a joint, "put" is ordinary, "hog" is at least uncommon.
_JOINT, ORDINARY, _UNCOMMON, RARE, VERY_RARE = 1 / 30, 1 / 100, 1 / 500, 1 / 2000, 1 / 5000
# Where languages mix, every word's rate is low. So past this many uses, an uncommon word must also
# be among the rarest, which make up this share of all text. That keeps the work linear.
_FEW_USES, _RAREST_SHARE = 500, 0.25
_SHORTEST_END = 3
# A phrase with more uses than this, and than a rare word has, is everyday language.
_MOST_USES = 50
# A frame holds one in so many of the uses of its rarest word.
_BOUND, _LOOSELY_BOUND = 3, 10
_MIX = 0x9E3779B1

type Pieces = Sequence[tuple[Rows, Bools]]


class Vocabulary(NamedTuple):
    """Hashed counts of terms, and the counts that divide them.

    An `uncommon` word has at most that count. A joint has more than `joints` gives for its shape.
    """

    table: Array
    shift: int
    sentences: int
    uncommon: int
    most_uses: int
    joints: Array

    def counts(self, terms: Array) -> Array:
        return self.table.take(terms * np.uint32(_MIX) >> self.shift)

    def rates(self, terms: Array) -> Array:
        return expected_rates(terms, self.counts(terms), self.sentences)


class _Proposals(NamedTuple):
    """Each frame's hash, its place in a piece times WORDS plus its gap, and the uses it needs."""

    keys: Array
    places: Array
    needs: Array


@bare_kernel
def _tally(table: Array, slots: Array) -> None:
    for slot in slots:
        table[slot] += 1


def tally_terms(pieces: Pieces, sentences: int) -> Array:
    """Count the terms of the wanted rows, in a table for a corpus of so many sentences."""
    bits = min(max(sentences.bit_length() + 2, 18), 21)  # More would outgrow the cache.
    table = np.zeros(1 << bits, np.int32)
    for (offsets, values), wanted in pieces:
        _tally(table, values[wanted.repeat(np.diff(offsets))] * np.uint32(_MIX) >> 32 - bits)
    return table


def count_vocabulary(pieces: Pieces) -> Vocabulary:
    """Count the terms of the wanted rows. Unlike the weights, this tells two lengths apart."""
    sentences = sum(int(wanted.sum()) for _, wanted in pieces)
    return as_vocabulary(tally_terms(pieces, sentences), sentences)


def as_vocabulary(table: Array, sentences: int) -> Vocabulary:
    counts = np.sort(table[table > 0])
    rarest = counts[counts.cumsum() <= _RAREST_SHARE * counts.sum()].max(initial=_FEW_USES)
    uncommon = int(min(sentences * _UNCOMMON, rarest))
    most_uses = _MOST_USES + int(uncommon * RARE / _UNCOMMON)
    joints = counts_at_rate(_JOINT, sentences)
    return Vocabulary(table, 33 - table.size.bit_length(), sentences, uncommon, most_uses, joints)


def phrases_at(piece: Rows, places: Array, first_sentence: int) -> pl.DataFrame:
    """Give the `sentence`, `word` and terms of the phrase at each place, and whether it `fits`."""
    offsets, values = piece
    rows = np.searchsorted(offsets, places, side="right") - 1
    where = {"sentence": first_sentence + rows, "word": places - offsets[rows]}
    terms = {name: values[places + step] for step, name in enumerate(TERMS)}
    return pl.DataFrame(where | terms | {"fits": places + WORDS <= offsets[rows + 1]})


def first_sentences(pieces: Pieces) -> Array:
    return offsets_of(np.array([wanted.size for _, wanted in pieces]))


@inline
def _may_end(term: int) -> bool:
    return _SHORTEST_END <= term & 255 <= LONG_WORD


@bare_kernel
def _propose(
    piece: Rows, wanted: Bools, counts: Array, vocabulary: Vocabulary, out: _Proposals
) -> int:
    """List the frames of phrases with an uncommon word at each end, and a joint between them."""
    offsets, values = piece
    _, _, sentences, uncommon, most_uses, joints = vocabulary
    used = 0
    for row in range(wanted.size):
        for at in range(offsets[row], (offsets[row + 1] + 1 - WORDS) * wanted[row]):
            ends = max(counts[at], counts[at + 3])
            if ends > uncommon + most_uses or not (_may_end(values[at]) & _may_end(values[at + 3])):
                continue
            left = counts[at + 1] > joints[values[at + 1] & 255]
            right = counts[at + 2] > joints[values[at + 2] & 255]
            for gap in range(WORDS * (left | right)):
                anchor, key = 0x7FFFFFFF, np.uint64(gap)
                for step in range(WORDS):
                    if step != gap:
                        anchor = min(anchor, counts[at + step])
                        key = mix(key + np.uint64(values[at + step]))
                need = -(-anchor // _BOUND)
                if gap == WORDS - 1 and left and right:  # A very rare word may have literal uses.
                    others = -((int(sentences * VERY_RARE) - anchor) // _BOUND)
                    need = max(others, -(-anchor // _LOOSELY_BOUND))
                if anchor >= 2 and need <= most_uses and counts[at + gap] <= uncommon + most_uses:
                    out.keys[used] = key >> np.uint64(32)
                    out.places[used], out.needs[used] = at * WORDS + gap, max(need, 2)
                    used += 1
    return used


def propose_frames(pieces: Pieces, vocabulary: Vocabulary, *, whole: bool) -> pl.DataFrame:
    """List the uses of frames, each with a `key` for its frame and the uses that this will `need`.

    If the pieces are the `whole` corpus, a hashed tally drops most that fall short.
    """
    before = first_sentences(pieces)

    def propose(piece: tuple[Rows, Bools]) -> _Proposals:
        values = piece[0].values
        out = _Proposals(*np.empty((3, WORDS * values.size), np.uint32))
        used = _propose(*piece, vocabulary.counts(values), vocabulary, out)
        return _Proposals(*(column[:used].copy() for column in out))

    proposed = run_tasks(propose, pieces)
    tally = np.zeros(1 << sum(keys.size for keys, _, _ in proposed).bit_length(), np.int32)
    mask = np.uint32(tally.size - 1)
    for keys, _, _ in proposed:
        _tally(tally, keys & mask)

    def screen(piece: int) -> pl.DataFrame:
        keys, places, needs = proposed[piece]
        kept = tally.take(keys & mask) >= needs * whole
        places, gaps = np.divmod(places[kept].astype(np.int64), WORDS)
        phrases = phrases_at(pieces[piece][0], places, before[piece])
        return phrases.with_columns(gap=gaps, need=needs[kept], key=keys[kept])

    return pl.concat(run_tasks(screen, range(len(pieces))), rechunk=True)


def list_frames(pieces: Pieces, vocabulary: Vocabulary) -> pl.DataFrame:
    return choose_frames(propose_frames(pieces, vocabulary, whole=True), vocabulary)


def choose_frames(phrases: pl.DataFrame, vocabulary: Vocabulary) -> pl.DataFrame:
    """From all uses of some frames, list those of each `frame` whose `filler` is at its `gap`.

    A frame is `bound` if it holds a third of the uses of its rarest word, and `jointed` if both
    inner words are joints. `ends` counts the commoner end word in the rest of the corpus.
    """
    terms, gaps = phrases.select(TERMS).to_numpy(), phrases["gap"].to_numpy()
    counts = vocabulary.counts(terms)
    is_gap = gaps[:, None] == np.arange(WORDS)
    uses = pl.col("uses")
    own = 2 * uses  # A saying's words often come twice: "but it is still a pig".
    return (
        phrases.with_columns(
            frame=pl.DataFrame(terms * ~is_gap, orient="row").hash_rows(),
            filler=terms[is_gap],
            anchor=counts.min(axis=1, where=~is_gap, initial=2**31 - 1),
            ends=np.maximum(counts[:, 0], counts[:, -1]),
            jointed=(counts > vocabulary.joints[terms & 255])[:, 1:-1].all(axis=1),
        )
        .with_columns(uses=pl.len().over("frame").cast(pl.Int32))
        .with_columns(ends=pl.col("ends") - own, bound=pl.col("anchor") <= _BOUND * uses)
        .filter(
            uses.is_between("need", vocabulary.most_uses),
            pl.max_horizontal("ends", pl.Series(counts[is_gap]) - own) <= vocabulary.uncommon,
        )
        .filter(pl.col("ends").min().over("frame") <= vocabulary.sentences * RARE)
    )
