"""Jaro-Winkler similarity: matches within a window, their transpositions, and a prefix bonus."""

from typing import override

import numpy as np

from retold.measures.batch import Batch, count_bits, equal_positions, fill_lanes, score_batch
from retold.measures.screen import Block, Costs, Pair, Real, screen_block
from retold.measures.spelling import Spelling, word_of
from retold.measures.strings import Likeness, StringMeasure, hashed_plane
from retold.measures.subsequence import count_in_order
from retold.runtime.arrays import Array, Floats, Ids, Rows
from retold.runtime.bits import mix
from retold.runtime.jit import bare_kernel, inline
from retold.runtime.lanes import WORDS, equal, less, load, splat, store

_PREFIX_PLANES = 2048
_LONGEST_PREFIX = 18
_BONUS_IN_LETTERS = 0.018  # For each character of the string.


@inline
def _window(longer: int) -> int:
    return max(longer // 2 - 1, 0)


@inline
def _span(word: int, window: int, longest: int) -> tuple[int, int]:
    """The positions of b that can match in one word of a."""
    return max(64 * word - window, 0), min(64 * word + 64 + window, longest)


@inline
def _match(spelling: Spelling, batch: Batch, length: int, longest: int) -> None:
    """Give each character of b the first free one of a in its window.

    words gets the positions of a that were taken, and columns all ones where b is unmatched.
    """
    starts, lengths = load(batch.starts, 0), load(batch.lengths, 0)
    for at in range(longest):
        store(batch.columns, WORDS * at, less(splat(at), lengths))
    for word in range((length + 63) // 64):
        start, stop = _span(word, _window(max(length, longest)), longest)
        slot = 2 * WORDS * word
        for lane in range(WORDS):
            window = _window(max(length, batch.lengths[lane]))
            ahead = max(start + window - 64 * word, 0)
            batch.words[slot + lane] = -1 if ahead >= 64 else (1 << ahead) - 1
            batch.words[slot + WORDS + lane] = window + 1
        inside, radii = load(batch.words, slot), load(batch.words, slot + WORDS)
        taken = splat(0)
        for at in range(start, stop):
            inside = (inside << 1) - less(splat(abs(at - 64 * word)), radii)
            waiting = load(batch.columns, WORDS * at)
            free = equal_positions(spelling, batch, word, starts, at) & inside & waiting & ~taken
            taken = taken | (free & -free)
            store(batch.columns, WORDS * at, waiting & equal(free, splat(0)))
        store(batch.words, slot, taken)


@inline
def _transpose(spelling: Spelling, batch: Batch, length: int, longest: int) -> None:
    """Pair the matches of both sides in order. words gets those of a that meet another symbol."""
    starts, lengths = load(batch.starts, 0), load(batch.lengths, 0)
    for at in range(longest):
        matched = less(splat(at), lengths) & ~load(batch.columns, WORDS * at)
        store(batch.columns, WORDS * at, matched)
    for word in range((length + 63) // 64):
        start, stop = _span(word, _window(max(length, longest)), longest)
        left, unlike = load(batch.words, 2 * WORDS * word), splat(0)
        for at in range(start, stop):
            waiting = load(batch.columns, WORDS * at)
            partner = left & -left & waiting
            left = left ^ partner
            unlike = unlike | (partner & ~equal_positions(spelling, batch, word, starts, at))
            if 64 * word + 64 < length:
                store(batch.columns, WORDS * at, waiting & equal(partner, splat(0)))
        store(batch.words, 2 * WORDS * word + WORDS, unlike)


@inline
def _similarity(a: Array, b: Array, matches: int, unlike: int) -> float:
    if matches == 0:
        return 0.0
    # One division, so that exactly 0.7 never comes out a little more and earns the bonus.
    area = float(a.size * b.size)
    overlap = float(matches) * matches * (a.size + b.size)
    jaro = (overlap + (matches - unlike // 2) * area) / (3 * matches * area)
    prefix = 0
    while prefix < min(a.size, b.size, 4) and a[prefix] == b[prefix]:
        prefix += 1
    bonus = prefix * 0.1 * (1 - jaro) if jaro > 0.7 else 0.0
    # Rounded, so that equal fractions tie, and one that equals a cutoff is not lost below it.
    return float(np.rint((jaro + bonus) * 1e12) / 1e12)


@bare_kernel
def _score(spelling: Spelling, batch: Batch) -> None:
    first = 0
    while first < batch.a.size:
        lanes, longest = fill_lanes(spelling, batch, first)
        a = word_of(spelling, batch.a[first])
        _match(spelling, batch, a.size, longest)
        _transpose(spelling, batch, a.size, longest)
        for lane in range(lanes):
            matches, unlike = count_bits(batch, a.size, lane)
            b = word_of(spelling, batch.b[first + lane])
            batch.scores[first + lane] = _similarity(a, b, matches, unlike)
        first += lanes


@inline
def _may_reach(costs: Costs, pair: Pair, floor: Real) -> bool:
    """Matches that are not transposed stand in order, which caps Jaro's third term.

    With that cap the sum is convex in the matches, so it peaks at the most that there can be, or
    where the cap starts to bite.
    """
    one, half = np.float32(1), np.float32(0.5)
    per_match = (pair.length_a + pair.length_b) / (pair.length_a * pair.length_b)
    free = pair.in_order + one if pair.in_order < pair.shared else pair.shared
    in_order = free * per_match + one
    scrambled = pair.shared * per_match + half + half * free / (pair.shared + np.float32(1e-9))
    jaro = (in_order if in_order > scrambled else scrambled) * np.float32(1 / 3)
    bonus = pair.prefix * np.float32(0.1) * (one - jaro)
    return bool(jaro + (bonus if jaro > np.float32(0.6999) else np.float32(0)) >= floor)


@inline
def _band(length: int, shortest: int, longest: int, floor: float) -> tuple[int, int]:
    window = _window(max(length, longest))
    return -window, window


@bare_kernel
def _screen_block(block: Block) -> tuple[int, int]:
    return screen_block(block, _may_reach, _band, count_in_order)


@bare_kernel
def _write_prefixes(spelling: Spelling, rows: Ids, first_plane: int, out: Rows) -> None:
    """After each row's letters, features for its prefixes, as many as they raise the score by.

    Each of the first four characters earns the bonus. Later ones spare transpositions.
    """
    for at in range(rows.size):
        word = word_of(spelling, rows[at])
        slot, prefix = out.offsets[at] + word.size, np.uint64(0)
        bonus = 1 / 3 + _BONUS_IN_LETTERS * word.size
        for position in range(min(word.size, _LONGEST_PREFIX)):
            prefix = mix(prefix + np.uint64(word[position] + 1))
            if position < 4:
                copies = int((position + 1) * bonus + 0.5) - int(position * bonus + 0.5)
            else:
                copies = int(position % 3 == 2)
            for _ in range(max(copies, position < 4)):
                out.values[slot] = hashed_plane(prefix, first_plane, first_plane + _PREFIX_PLANES)
                slot += 1


class JaroWinkler(StringMeasure):
    favours_prefix = True
    _screen_block = staticmethod(_screen_block)

    @override
    def score(self, a: Ids, b: Ids) -> Floats:
        return score_batch(_score, self.spelling, self.lengths, a, b)

    @property
    @override
    def likeness(self) -> Likeness:
        planes = self._letter_planes[-1] + _PREFIX_PLANES
        return Likeness(planes, by_shorter=1.0, handicap=3 * _BONUS_IN_LETTERS)

    @override
    def features(self, rows: Ids, *, sought: bool) -> Rows:
        spare = 4 * _BONUS_IN_LETTERS * self.lengths[rows] + _LONGEST_PREFIX // 3 + 4
        out = self._histograms(rows, spare.astype(np.int64))
        _write_prefixes(self.spelling, rows, self._letter_planes[-1], out)
        return out
