"""Levenshtein similarity: one less the edits over the longer length."""

from typing import override

from retold.measures.batch import Batch, count_bits, equal_positions, fill_lanes, score_batch
from retold.measures.edit_table import count_unedited
from retold.measures.edits import EditMeasure, keeps_enough
from retold.measures.screen import Block, screen_block
from retold.measures.spelling import Spelling, word_of
from retold.runtime.arrays import Floats, Ids
from retold.runtime.jit import bare_kernel, inline
from retold.runtime.lanes import WORDS, less, load, splat, store


@inline
def _align(spelling: Spelling, batch: Batch, length: int, longest: int) -> None:
    """Myers' bit-vector algorithm. words gets where the table's last column rises and falls."""
    starts, lengths = load(batch.starts, 0), load(batch.lengths, 0)
    for word in range((length + 63) // 64):
        rises, falls = splat(-1), splat(0)
        more_in, less_in = splat(1), splat(0)
        for at in range(longest):
            if word > 0:
                more_in = load(batch.columns, 2 * WORDS * at)
                less_in = load(batch.columns, 2 * WORDS * at + WORDS)
            equal = equal_positions(spelling, batch, word, starts, at) | less_in
            same = (((equal & rises) + rises) ^ rises) | equal | falls
            grows, shrinks = falls | ~(same | rises), same & rises
            if 64 * word + 64 < length:
                store(batch.columns, 2 * WORDS * at, grows >> 63)
                store(batch.columns, 2 * WORDS * at + WORDS, shrinks >> 63)
            grows, shrinks = (grows << 1) | more_in, (shrinks << 1) | less_in
            running = less(splat(at), lengths)
            rises = (running & (shrinks | ~(same | grows))) | (~running & rises)
            falls = (running & grows & same) | (~running & falls)
        store(batch.words, 2 * WORDS * word, rises)
        store(batch.words, 2 * WORDS * word + WORDS, falls)


@bare_kernel
def _score(spelling: Spelling, batch: Batch) -> None:
    first = 0
    while first < batch.a.size:
        lanes, longest = fill_lanes(spelling, batch, first)
        length = word_of(spelling, batch.a[first]).size
        _align(spelling, batch, length, longest)
        for lane in range(lanes):
            rises, falls = count_bits(batch, length, lane)
            edits = batch.lengths[lane] + rises - falls
            longer = max(length, batch.lengths[lane])
            batch.scores[first + lane] = (longer - edits) / longer
        first += lanes


@inline
def _band(length: int, shortest: int, longest: int, floor: float) -> tuple[int, int]:
    """A shift costs an edit for each place, and so does the way on from it to the last cell."""
    edits = int((1 - floor) * max(length, longest))
    return (shortest - length - edits) // 2, (longest - length + edits) // 2


@bare_kernel
def _screen_block(block: Block) -> tuple[int, int]:
    return screen_block(block, keeps_enough, _band, count_unedited)


class Levenshtein(EditMeasure):
    _screen_block = staticmethod(_screen_block)

    @override
    def score(self, a: Ids, b: Ids) -> Floats:
        return score_batch(_score, self.spelling, self.lengths, a, b)
