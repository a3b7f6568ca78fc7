"""How strongly each word says that its stretch of text retells a stretch of another.

Word order is mostly ignored. A word gains by the odds against finding its stem in the other
stretch by chance, and every word costs a little, so unrelated text scores below zero.
"""

from typing import NamedTuple

import numpy as np

from retold.runtime.arrays import Array, Bools, Floats, Hashes, Ids
from retold.runtime.bits import mix
from retold.runtime.jit import kernel
from retold.text.words import WORD, weight

type Range = tuple[int, int]

# How often a word is used: mostly a guess from its length, since short words are common in every
# language, and partly its count in the two texts. So no result depends on other documents.
_RATE_BY_LENGTH = np.array([0.004, 0.004, 0.005, 0.003, 0.0006, 0.00025, 0.00015, 0.0001])
_RATE_BY_WEIGHT = np.array([0.0, 0.02, 0.01, 0.001])
_COUNTED_SHARE = 0.2
_FEWEST_WORDS = 500.0

# Gains and costs are in nats.
MOST_GAIN = 4.0
_WORD_COST = 0.75
_BIGRAM_GAIN = 0.5
_SENTENCE_EDGE_GAIN = 3.5
_DROP = 18.0


class Pair(NamedTuple):
    """Two texts' words, end to end. A stem or a bigram is named by where it first stands."""

    stems: Ids
    bigrams: Ids
    weights: Array
    rates: Floats
    breaks: Bools
    gains: Floats
    tallies: Ids


@kernel
def first_places(keys: Hashes) -> Ids:
    """Give the index of each key's first occurrence."""
    size = 4
    while size < 2 * keys.size:
        size *= 2
    table = np.zeros(size, np.int32)
    places = np.empty(keys.size, np.int32)
    mask = np.uint64(size - 1)
    for at in range(keys.size):
        slot = mix(keys[at]) & mask
        while table[slot] and keys[table[slot] - 1] != keys[at]:
            slot = (slot + np.uint64(1)) & mask
        if not table[slot]:
            table[slot] = at + 1
        places[at] = table[slot] - 1
    return places


@kernel
def read_pair(hashes: Array, lengths: Array, breaks: Bools, a: Range, b: Range) -> Pair:
    """Gather two ranges of stemmed words. `breaks` marks the words that start a sentence."""
    a_size = a[1] - a[0]
    size = a_size + b[1] - b[0]
    singles, doubles = np.empty(size, np.uint64), np.empty(size, np.uint64)
    weights, rates = np.empty(size, np.int32), np.empty(size, np.float64)
    starts = np.empty(size + 1, np.bool_)
    starts[size] = True
    double = np.uint64(0)
    for at in range(size):
        word = a[0] + at if at < a_size else b[0] + at - a_size
        singles[at] = hashes[word]
        doubles[at] = double = double << np.uint64(32) | singles[at]
        weights[at], starts[at] = weight(hashes[word]), breaks[word]
        if weights[at] == WORD:
            rates[at] = _RATE_BY_LENGTH[min(lengths[word], _RATE_BY_LENGTH.size - 1)]
        else:
            rates[at] = _RATE_BY_WEIGHT[weights[at]]

    stems, counts = first_places(singles), np.zeros(size, np.int32)
    for stem in stems:
        counts[stem] += 1
    for at in range(size):
        rates[at] += _COUNTED_SHARE * counts[stems[at]] / max(size, _FEWEST_WORDS)
    gains, tallies = np.empty(size, np.float64), np.zeros((3, size), np.int32)
    return Pair(stems, first_places(doubles), weights, rates, starts, gains, tallies)


@kernel
def weigh(pair: Pair, window: Range, own: Range, other: Range) -> None:
    """Set the gains of the window's words against the other range.

    A stem that the `own` range uses more often than the other has its gain shared out.
    """
    stems, bigrams, weights, rates, _, gains, tallies = pair
    for at in range(other[0], other[1]):
        tallies[0, stems[at]] += 1
        tallies[1, bigrams[at]] += at > other[0]
    for at in range(own[0], own[1]):
        tallies[2, stems[at]] += 1

    size = other[1] - other[0]
    for at in range(window[0], window[1]):
        gain, offered = 0.0, tallies[0, stems[at]]
        if offered:
            chance = min(1.0, size * rates[at])
            gain = min(MOST_GAIN, np.log(1 + 1 / chance))
            if at > window[0] and tallies[1, bigrams[at]]:
                gain += _BIGRAM_GAIN / max(1.0, size * size * rates[at] * rates[at - 1])
            outside = at < own[0] or at >= own[1]
            wanted = tallies[2, stems[at]] + outside
            gain *= min(1.0, offered / wanted)
        gains[at] = (gain - _WORD_COST) * weights[at] / WORD

    for at in range(other[0], other[1]):
        tallies[0, stems[at]] = tallies[1, bigrams[at]] = 0
    for at in range(own[0], own[1]):
        tallies[2, stems[at]] = 0


@kernel
def best_stretch(pair: Pair, window: Range, core: Range) -> tuple[Range, float]:
    """Find the stretch of the window that gains most and overlaps the core. Give its gain too.

    It prefers whole sentences, and crosses no long run of unrelated words.
    """
    gains, breaks = pair.gains, pair.breaks
    best, stretch = 0.0, (core[0], core[0])
    total = peak = -1.0
    start = window[0]
    for at in range(window[0], window[1]):
        fresh = _SENTENCE_EDGE_GAIN * breaks[at]
        if total < fresh or total < peak - _DROP:
            total = peak = fresh
            start = at
        total += gains[at]
        peak = max(peak, total)
        closed = total + _SENTENCE_EDGE_GAIN * breaks[at + 1]
        if closed > best and at >= core[0] and start < core[1]:
            best, stretch = closed, (start, at + 1)
    return stretch, best


@kernel
def shared_weight(pair: Pair, a: Range, b: Range) -> int:
    """Weigh the stems that two ranges have in common, counting repeats."""
    stems, weights, tallies = pair.stems, pair.weights, pair.tallies
    shared = 0
    for at in range(b[0], b[1]):
        tallies[0, stems[at]] += 1
    for at in range(a[0], a[1]):
        if tallies[0, stems[at]]:
            tallies[0, stems[at]] -= 1
            shared += weights[at]
    for at in range(b[0], b[1]):
        tallies[0, stems[at]] = 0
    return shared
