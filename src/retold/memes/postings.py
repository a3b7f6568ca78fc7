"""The inverted index of shingles: one sorted array.

An entry is a shingle's 32-bit hash above its place, the number of its first word among all the
words of the corpus. Two shingles may share a hash, so the aligner checks the words themselves.
"""

from collections.abc import Sequence

import numpy as np

from retold.runtime.arrays import Array, Hashes
from retold.runtime.errors import InputError
from retold.runtime.jit import bare_kernel
from retold.runtime.threads import run_tasks, thread_count
from retold.text.shingles import shingle_at
from retold.text.words import WORD, Words, row_blocks

PLACE_BITS = np.uint64(32)
PLACE_MASK = np.uint64(0xFFFFFFFF)
MOST_WORDS = 2**31
_ABSENT = np.uint64(2**64 - 1)
_BLOCK_WORDS = 1 << 18
_STRIDE = 16
_SHORTEST_SPLIT = 1 << 16
_LONGEST_SORT = 1 << 24


def sort_in_place(values: Array) -> None:
    """Sort on all threads, with no second copy, by splitting at medians first."""
    pieces = [values]
    while pieces[0].size > (_SHORTEST_SPLIT if len(pieces) < thread_count() else _LONGEST_SORT):
        run_tasks(lambda piece: piece.partition(piece.size // 2), pieces)
        pieces = [half for piece in pieces for half in np.split(piece, [piece.size // 2])]
    run_tasks(lambda piece: piece.sort(), pieces)


@bare_kernel
def _fill(words: Words, rows: tuple[int, int], need: int, first_word: int, entries: Hashes) -> int:
    """Write an entry for each word, absent if no shingle starts there. Count the others."""
    offsets, hashes, _, _, digests = words
    count = 0
    for row in range(rows[0], rows[1]):
        first, stop = offsets[row], offsets[row + 1]
        for start in range(first, stop):
            shingle, lacking = shingle_at(hashes, start, stop, need)
            if lacking > 0:
                if start > first:
                    entries[np.uint64(start)] = _ABSENT
                    continue
                shingle = digests[row]  # One word's hash is too short to tell texts apart.
            entries[np.uint64(start)] = shingle << PLACE_BITS | np.uint64(first_word + start)
            count += 1
    return count


def list_shingles(words: Words, shingle: int, first_word: int = 0) -> tuple[Hashes, int]:
    """Give an entry for each word, and count those at which a shingle starts. They sort first."""
    if first_word + words.hashes.size > MOST_WORDS:
        raise InputError(f"The corpus has over {MOST_WORDS:,} words. Split it, or use --where.")
    entries = np.empty(words.hashes.size, np.uint64)

    def fill(rows: tuple[int, int]) -> int:
        return _fill(words, rows, shingle * WORD, first_word, entries)

    blocks = row_blocks(words.offsets, _BLOCK_WORDS)
    return entries, sum(run_tasks(fill, blocks, "Indexing shingles"))


def build_postings(words: Words, shingle: int, first_word: int = 0) -> Hashes:
    """Index every run of `shingle` words, and every shorter text whole."""
    entries, count = list_shingles(words, shingle, first_word)
    sort_in_place(entries)
    return entries[:count]


@bare_kernel
def _select(part: Hashes, lowest: Hashes, out: Hashes) -> int:
    at = count = 0
    for least in lowest:
        while at + _STRIDE < part.size and part[np.uint64(at + _STRIDE)] < least:
            at += _STRIDE
        for entry in part[at : at + _STRIDE]:
            at += entry < least
        while at < part.size and part[np.uint64(at)] <= least | PLACE_MASK:
            out[np.uint64(count)] = part[np.uint64(at)]
            at, count = at + 1, count + 1
    return count


def select_postings(parts: Sequence[Hashes], wanted: Hashes) -> Hashes:
    """Merge those entries of the parts whose hashes are among the wanted entries' hashes."""
    lowest = wanted & ~PLACE_MASK
    lowest = np.delete(lowest, np.flatnonzero(lowest[1:] == lowest[:-1]))

    def select(part: Hashes) -> Hashes:
        low, high = (
            np.searchsorted(lowest, part[0] & ~PLACE_MASK),
            np.searchsorted(lowest, part[-1], "right"),
        )
        out = np.empty(part.size, np.uint64)  # Only the used part is touched.
        return out[: _select(part, lowest[low:high], out)].copy()

    entries = np.concatenate(
        [wanted[:0], *run_tasks(select, [part for part in parts if part.size])]
    )
    entries.sort(stable=True)  # This merges the sorted runs.
    return entries
