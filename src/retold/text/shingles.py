"""Hashes of overlapping runs of words or characters."""

import numpy as np

from retold.runtime.arrays import Array, Hashes, Ints, Rows, offsets_of
from retold.runtime.bits import mix
from retold.runtime.jit import inline, kernel
from retold.runtime.threads import run_blocks
from retold.text.scanner import WORD, weight

_BASE = np.uint64(0xD6E8FEB86659FD93)
_BLOCK_ROWS = 2048


@inline
def shingle_at(tokens: Array, start: int, stop: int, need: int) -> tuple[np.uint64, int]:
    """Hash the words from `start` until they weigh `need`. Also give the weight still lacking."""
    state = np.uint64(0)
    while need > 0 and start < stop:
        token = tokens[np.uint64(start)]
        state = (state ^ (state >> np.uint64(29)) ^ np.uint64(token)) * _BASE
        need -= weight(token)
        start += 1
    return mix(state), need


@kernel
def _shingle_rows(offsets: Ints, tokens: Hashes, need: int, counts: Ints, out: Hashes) -> int:
    used = 0
    for row in range(counts.size):
        first, before = offsets[row], used
        for start in range(first, offsets[row + 1]):
            shingle, lacking = shingle_at(tokens, start, offsets[row + 1], need)
            if lacking > 0 and start > first:
                break
            out[np.uint64(used)] = shingle
            used += 1
        counts[row] = used - before
    return used


def _shingles(rows: Rows, size: int, *, characters: bool) -> Rows:
    counts = np.empty(rows.offsets.size - 1, np.int64)

    def work(start: int, stop: int) -> Hashes:
        offsets = rows.offsets[start : stop + 1]
        tokens = rows.values[offsets[0] : offsets[-1]].astype(np.uint64, copy=characters)
        if characters:  # Each weighs as much as a word.
            tokens *= np.uint64(WORD)
            tokens += np.uint64(WORD - 1)
        out = np.empty(tokens.size, np.uint64)
        used = _shingle_rows(offsets - offsets[0], tokens, size * WORD, counts[start:stop], out)
        return out[:used]

    parts = run_blocks(work, counts.size, _BLOCK_ROWS)
    return Rows(offsets_of(counts), np.concatenate([np.empty(0, np.uint64), *parts]))


def word_shingles(words: Rows, size: int) -> Rows:
    """Hash each run of `size` words, in order. A shorter row is one shingle, unless it is empty."""
    return _shingles(words, size, characters=False)


def character_shingles(characters: Rows, size: int) -> Rows:
    """Hash each run of `size` code points, as `word_shingles` does for words."""
    return _shingles(characters, size, characters=True)
