"""Grow the seeds of two documents into passages.

A seed grows both ways along equal words. At a difference it looks a few words ahead in each text
for the best place to carry on, and it stops when the score has dropped too far below its best.
Passages that follow each other closely in both texts are then joined.
"""

from typing import NamedTuple

import numpy as np

from retold.runtime.arrays import Array, Ids, Ints
from retold.runtime.integers import signed
from retold.runtime.jit import bare_kernel, inline
from retold.text.scanner import WORD, is_possessive, weight

# The columns of a table of spans. Ranges count words from each document's start.
A, B, A_FIRST, A_STOP, B_FIRST, B_STOP, MATCHED = range(7)
SPAN_COLUMNS = 7

# A word scores twice its weight if it matches, and loses its weight if it is skipped.
_GAP_COST = WORD
_SHIFT_COST = WORD // 2
_DROP = 12 * WORD
_NEAREST_REACH, _FURTHEST_REACH = 4, 12
_LOOKAHEAD = 4
# Growing back over an earlier passage is limited, or repetitive text would cost its length squared.
_OVERLAP = 64
_WIDEST_JOIN = 24 * WORD


class Tokens(NamedTuple):
    """The words of all texts, end to end.

    If there are `positions`, a text may be excerpts of a longer one, with its first and last word,
    and they say where each word stands in that.
    """

    hashes: Array
    lengths: Array
    positions: Ids


@inline
def _extend(
    hashes: Array, lengths: Array, a: int, b: int, a_room: int, b_room: int, step: int, known: int
) -> tuple[int, int, int, int]:
    """Walk from words a and b by `step`. Give the words gained in each, and the weight matched.

    The more that is `known` to match already, the further ahead it looks. The last number given is
    how many words of b it may have read.
    """
    i = j = score = matched = best = best_i = best_j = best_matched = seen = 0
    unit = WORD
    while True:
        while i < a_room and j < b_room:
            word = hashes[np.uint64(a + step * i)]
            if word != hashes[np.uint64(b + step * j)]:
                break
            unit = weight(word)
            score += 2 * unit
            matched += unit
            i += 1
            j += 1
        if score > best:
            best, best_i, best_j, best_matched = score, i, j, matched
        if i == a_room or j == b_room:
            break

        unit = weight(hashes[np.uint64(a + step * i)])
        reach = min(_NEAREST_REACH + (known + matched) // (4 * WORD), _FURTHEST_REACH)
        reach = reach if unit == WORD else reach * WORD // unit
        seen = max(seen, j + reach + _LOOKAHEAD)
        gain, gap_cost, skip_i, skip_j = -_DROP, 0, 0, 0
        for di in range(min(reach + 1, a_room - i)):
            word = hashes[np.uint64(a + step * (i + di))]
            for dj in range(min(reach + 1, b_room - j)):
                if word != hashes[np.uint64(b + step * (j + dj))]:
                    continue
                x, y = a + step * (i + di), b + step * (j + dj)
                cost = _GAP_COST + unit * max(di, dj)
                if di != dj:
                    cost += _SHIFT_COST
                else:  # A misread word mostly keeps its length.
                    for back in range(1, di + 1):
                        if unit == WORD and lengths[x - step * back] == lengths[y - step * back]:
                            cost -= unit - 1
                run, longest = 1, min(_LOOKAHEAD, a_room - i - di, b_room - j - dj)
                while run < longest and hashes[x + step * run] == hashes[y + step * run]:
                    run += 1
                if 2 * unit * run - cost > gain:
                    gain, gap_cost, skip_i, skip_j = 2 * unit * run - cost, cost, di, dj
        if score + gain <= best - _DROP:
            break
        score -= gap_cost
        i += skip_i
        j += skip_j
    return best_i, best_j, best_matched, min(max(seen, j + 1), b_room)


@inline
def _absorbs(spans: Ids, earlier: int, later: int, unit: int) -> bool:
    """Join the later span to the earlier, if it carries on from there in both texts."""
    a_gap = spans[later, A_FIRST] - spans[earlier, A_STOP]
    b_gap = spans[later, B_FIRST] - spans[earlier, B_STOP]
    overlap = max(0, -a_gap, -b_gap) * unit
    added = spans[later, MATCHED] - overlap
    limit = min(_WIDEST_JOIN, spans[earlier, MATCHED], added)
    if added <= 0 or max(a_gap, b_gap) * unit > limit or overlap >= spans[earlier, MATCHED]:
        return False
    spans[earlier, A_STOP] = spans[later, A_STOP]
    spans[earlier, B_STOP] = spans[later, B_STOP]
    spans[earlier, MATCHED] += added
    return True


@inline
def copy_span(source: Ids, row: int, target: Ids, slot: int) -> None:
    for column in range(SPAN_COLUMNS):
        target[slot, column] = source[row, column]


@inline
def is_passage(spans: Ids, row: int, need: int, a_size: int, b_size: int) -> bool:
    """A span must match a weight of `need`, or be the whole of either text."""
    a_span, b_span = (
        spans[row, A_STOP] - spans[row, A_FIRST],
        spans[row, B_STOP] - spans[row, B_FIRST],
    )
    return bool(spans[row, MATCHED] >= need or a_span == a_size or b_span == b_size)


@inline
def _is_cut(positions: Ids, first: int, stop: int) -> bool:
    """Whether words of the whole text are missing from this range of its excerpts."""
    return positions.size > 0 and positions[stop - 1] - positions[first] != stop - 1 - first


@inline
def _undecided(spans: Ids, row: int) -> int:
    spans[row, A_FIRST] = spans[row, B_FIRST] = spans[row, MATCHED] = 0
    spans[row, A_STOP] = spans[row, B_STOP] = 1
    return row + 1


@bare_kernel
def align_pair(
    tokens: Tokens,
    a_words: tuple[int, int],
    b_words: tuple[int, int],
    seeds: Ints,
    base: int,
    need: int,
    spans: Ids,
    first: int,
) -> int:
    """Write two documents' passages from spans[first] on, and give the row after the last.

    Seeds are sorted, and are `base + a_word * b_size + b_word`. If b is excerpts, the passages
    are those of its whole text, or else one that matches nothing, to say so.
    """
    hashes, lengths, positions = tokens
    a, a_size = a_words[0], a_words[1] - a_words[0]
    b, b_size = b_words[0], b_words[1] - b_words[0]
    count, covered = first, 0
    for at in range(seeds.size):
        seed = seeds[at] - base
        if seed < covered * b_size:
            continue
        i = signed(np.uint64(seed) // np.uint64(b_size))
        j = seed - i * b_size
        if hashes[a + i] != hashes[b + j]:
            continue
        x, y = a + i, b + j
        a_on, b_on, ahead, after = _extend(hashes, lengths, x, y, a_size - i, b_size - j, 1, 0)
        room = min(i, i - covered + _OVERLAP)
        a_back, b_back, behind, before = _extend(hashes, lengths, x - 1, y - 1, room, j, -1, ahead)
        if _is_cut(positions, y - before, y + after):
            return _undecided(spans, first)
        if (
            a_back < i
            and b_back < j
            and a_back + a_on > 1
            and is_possessive(hashes[a + i - a_back])
        ):
            a_back, b_back, behind = a_back - 1, b_back - 1, behind - WORD
        covered = i + a_on
        while count > first and spans[count - 1, A_FIRST] >= i - a_back:
            count -= 1
        spans[count, A_FIRST], spans[count, A_STOP] = i - a_back, covered
        spans[count, B_FIRST], spans[count, B_STOP] = j - b_back, j + b_on
        spans[count, MATCHED] = ahead + behind
        count += 1
        while count > first + 1:
            low = min(spans[count - 2, B_FIRST], spans[count - 1, B_FIRST])
            high = max(spans[count - 2, B_STOP], spans[count - 1, B_STOP])
            if not _absorbs(spans, count - 2, count - 1, weight(hashes[x])):
                break
            if _is_cut(positions, b + low, b + high):  # A cut can only have brought them closer.
                return _undecided(spans, first)
            count -= 1

    kept = first
    for span in range(first, count):
        if is_passage(spans, span, need, a_size, b_size):
            copy_span(spans, span, spans, kept)
            kept += 1
    return kept
