"""What the bit-parallel scorers share: one string's position masks, against eight others."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from retold.measures.spelling import Spelling, fetch_ahead, word_of
from retold.runtime.arrays import Floats, Hashes, Ids, Ints
from retold.runtime.bits import popcount
from retold.runtime.jit import inline
from retold.runtime.lanes import WORDS, Lanes, look_up


class Batch(NamedTuple):
    """Pairs to score, and the scratch space for it.

    Bit i of masks[word * alphabet + symbol] is set where the current a has that symbol at position
    64 * word + i. starts and lengths describe the b in each lane.
    """

    a: Ids
    b: Ids
    scores: Floats
    masks: Hashes
    starts: Ints
    lengths: Ints
    columns: Hashes  # Two vectors for each position of b.
    words: Hashes  # Two vectors for each word of a.


def score_batch(
    kernel: Callable[[Spelling, Batch], None], spelling: Spelling, lengths: Ints, a: Ids, b: Ids
) -> Floats:
    words = int(lengths[a].max(initial=0)) // 64 + 1
    batch = Batch(
        a,
        b,
        np.empty(len(a)),
        np.zeros(words * len(spelling.frequencies), np.uint64),
        np.zeros(WORDS, np.int64),
        np.zeros(WORDS, np.int64),
        np.zeros(2 * WORDS * int(lengths[b].max(initial=0)), np.uint64),
        np.zeros(2 * WORDS * words, np.uint64),
    )
    kernel(spelling, batch)
    return batch.scores


@inline
def _toggle_masks(spelling: Spelling, batch: Batch, row: int) -> None:
    word = word_of(spelling, row)
    for at in range(word.size):
        slot = np.uint64((at >> 6) * spelling.frequencies.size + word[at])
        batch.masks[slot] ^= np.uint64(1) << np.uint64(at & 63)


@inline
def fill_lanes(spelling: Spelling, batch: Batch, first: int) -> tuple[int, int]:
    """Take the pairs from first on that share their a. Give their number and their longest b."""
    a, b = batch.a, batch.b
    if first == 0 or a[first] != a[first - 1]:
        if first > 0:
            _toggle_masks(spelling, batch, a[first - 1])
        _toggle_masks(spelling, batch, a[first])
    taken = longest = 0
    while taken < WORDS and first + taken < a.size and a[first + taken] == a[first]:
        fetch_ahead(spelling, b, first + taken)
        row = b[first + taken]
        batch.starts[taken] = spelling.offsets[row]
        batch.lengths[taken] = spelling.offsets[row + 1] - spelling.offsets[row]
        longest = max(longest, batch.lengths[taken])
        taken += 1
    return taken, longest


@inline
def equal_positions(spelling: Spelling, batch: Batch, word: int, starts: Lanes, at: int) -> Lanes:
    """Where, in one word of a, each lane's symbol at this position stands."""
    return look_up(batch.masks, word * spelling.frequencies.size, spelling.symbols, starts, at)


@inline
def count_bits(batch: Batch, length: int, lane: int) -> tuple[int, int]:
    """A lane's set bits in the first and in the second vector of each word of a."""
    first = second = 0
    for word in range((length + 63) // 64):
        inside = ~np.uint64(0) >> np.uint64(max(64 * word + 64 - length, 0))
        first += popcount(batch.words[2 * WORDS * word + lane] & inside)
        second += popcount(batch.words[2 * WORDS * word + WORDS + lane] & inside)
    return first, second
