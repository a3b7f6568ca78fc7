"""Find the stretches of two texts that say the same in shuffled, changed or fewer words.

A stretch starts from two short windows that share rare stems. Then each side in turn is redrawn
to fit the other, until neither grows. Positions here count both texts' words, a's and then b's.
"""

import numpy as np

from retold.memes.alignment import A_FIRST, A_STOP, B_FIRST, B_STOP, MATCHED
from retold.memes.gains import MOST_GAIN, Pair, Range, best_stretch, weigh
from retold.runtime.arrays import Bools, Floats, Ids
from retold.runtime.integers import signed
from retold.runtime.jit import inline, kernel

# The mark in MATCHED of a span that was found here, and is yet to be weighed.
REWORDED = -1

_STEP = 12
_COMMONEST_ANCHOR = 0.003
_MOST_REPEATS = 32
_ANCHOR_GAIN = 10.0
_MARGIN = 20
_REACH = 30
# A large bag of words matches anything, so a long stretch is found in pieces and joined.
_LONGEST_PIECE = 400
_STRETCH_GAIN = 30.0
_EDGE_GAIN = 4.0  # More than any one word gains.
_SUMMARY_GAIN = 25.0
_SUMMARY_NEW_GAIN = 6.0
_SUMMARY_ALLOWANCE = 0.45
_SUMMARY_RATIO = 3.0
_SUMMARY_WORD_GAIN = 0.5


@kernel
def _anchors(pair: Pair, a_size: int) -> tuple[Floats, Ids]:
    """For each window of a, give the most that a window of b shares with it, and its middle."""
    stems, rates = pair.stems, pair.rates
    size = stems.size
    latest, earlier = np.zeros(size, np.int32), np.zeros(size, np.int32)
    repeats, last_seen = np.zeros(size, np.int32), np.zeros(size, np.int32)
    for at in range(a_size, size):
        earlier[at], latest[stems[at]] = latest[stems[at]], at
        repeats[stems[at]] += 1

    windows = (a_size + _STEP - 1) // _STEP
    best, middles = np.zeros(windows, np.float64), np.zeros(windows, np.int32)
    totals, stamps = np.zeros(size // _STEP + 2, np.float64), np.zeros(size // _STEP + 2, np.int32)
    for window in range(windows):
        stamp = window + 1
        for at in range(max(0, window - 1) * _STEP, min(a_size, stamp * _STEP)):
            stem = stems[at]
            if rates[at] > _COMMONEST_ANCHOR or last_seen[stem] == stamp:
                continue
            last_seen[stem] = stamp
            place = latest[stem] if repeats[stem] <= _MOST_REPEATS else 0
            gain = min(MOST_GAIN, np.log(1 + 1 / (2 * _STEP * rates[at]))) if place else 0.0
            counted = size
            while place:
                step = (place - a_size) // _STEP
                for cell in range(step, min(step + 2, counted)):  # Two windows hold each word.
                    totals[cell] = gain + (totals[cell] if stamps[cell] == stamp else 0.0)
                    stamps[cell] = stamp
                    if totals[cell] >= best[window]:
                        best[window] = totals[cell]
                        middles[window] = min(a_size + cell * _STEP, size - 1)
                counted, place = step, earlier[place]
    return best, middles


@kernel
def _widen(taken: Bools, own: Range, margin: int, text: Range) -> Range:
    """Add a margin on both sides, but no word that another stretch has taken."""
    first, stop = own
    while first > max(text[0], own[0] - margin) and not taken[first - 1]:
        first -= 1
    while stop < min(text[1], own[1] + margin) and not taken[stop]:
        stop += 1
    return first, stop


@kernel
def _grow(pair: Pair, taken: Bools, a_size: int, x: int, y: int) -> tuple[Range, Range, float]:
    """Grow a stretch from the words x and y. Give both its sides, and the lesser gain."""
    own_text, other_text = (0, a_size), (a_size, taken.size)
    own = _widen(taken, (x, x + 1), _STEP, own_text)
    other = _widen(taken, (y, y + 1), _STEP, other_text)
    gain = other_gain = 0.0
    longest = settled = 0
    while settled < 2:  # The last two rounds go without a margin, to fit the edges.
        margin = 0 if settled else _MARGIN
        for _ in range(2):
            window = _widen(taken, own, margin + _REACH, own_text)
            weigh(pair, window, own, _widen(taken, other, margin, other_text))
            other_gain = gain
            own, gain = best_stretch(pair, window, own)
            if gain == 0:
                return own, other, 0.0
            own, other, own_text, other_text = other, own, other_text, own_text
        size = own[1] - own[0] + other[1] - other[0]
        settled += settled > 0 or size <= longest or size > 2 * _LONGEST_PIECE
        longest = size
    return own, other, min(gain, other_gain)


@kernel
def _trim(gains: Floats, own: Range, core: Range) -> Range:
    """Cut a stretch back to its word-for-word core, at each end that has little to add."""
    before = after = 0.0
    for at in range(own[0], core[0]):
        before += gains[at]
    for at in range(core[1], own[1]):
        after += gains[at]
    return own[0] if before > _EDGE_GAIN else core[0], own[1] if after > _EDGE_GAIN else core[1]


@kernel
def _summary(pair: Pair, taken: Bools, text: Range, other: Range) -> tuple[Range, Range]:
    """Find a stretch of the text that draws on much of the other. It is empty if none does."""
    gains, breaks = pair.gains, pair.breaks
    weigh(pair, text, (0, 0), other)
    # A summary shares few words, so part of what counts is how it stands out from its own text.
    usual = 0.0
    for at in range(text[0], text[1]):
        usual += gains[at] / (text[1] - text[0])
    for at in range(text[0], text[1]):
        gains[at] -= _SUMMARY_ALLOWANCE * min(usual, 0.0)
    own, gain = best_stretch(pair, text, text)
    new_gain = 0.0
    for at in range(own[0], own[1]):
        new_gain += 0.0 if taken[at] else gains[at]
    if gain >= _SUMMARY_GAIN and new_gain >= _SUMMARY_NEW_GAIN:
        weigh(pair, other, (0, 0), own)
        first, stop = other
        while first < stop and gains[first] < _SUMMARY_WORD_GAIN:
            first += 1
        while first < stop and gains[stop - 1] < _SUMMARY_WORD_GAIN:
            stop -= 1
        if stop - first >= _SUMMARY_RATIO * (own[1] - own[0]):
            while not breaks[first]:
                first -= 1
            while not breaks[stop]:
                stop += 1
            return own, (first, stop)
    return (own[0], own[0]), other


@inline
def _record(spans: Ids, row: int, a: Range, b: Range, a_size: int) -> None:
    spans[row, A_FIRST], spans[row, A_STOP] = a
    spans[row, B_FIRST], spans[row, B_STOP] = b[0] - a_size, b[1] - a_size
    spans[row, MATCHED] = REWORDED


@inline
def _take(taken: Bools, a: Range, b: Range) -> None:
    for first, stop in (a, b):
        for at in range(first, stop):
            taken[at] = True


@inline
def sides(spans: Ids, row: int, a_size: int) -> tuple[Range, Range]:
    """Give a span's two ranges, as positions among both texts' words."""
    a = signed(spans[row, A_FIRST]), signed(spans[row, A_STOP])
    return a, (a_size + spans[row, B_FIRST], a_size + spans[row, B_STOP])


@kernel
def add_stretches(pair: Pair, a_size: int, spans: Ids, passages: int) -> int:
    """Write the stretches after the pair's word-for-word passages. Give the count of both."""
    size = pair.stems.size
    taken = np.zeros(size, np.bool_)
    count = passages
    shared, middles = _anchors(pair, a_size)
    for window in np.argsort(shared)[::-1]:
        x, y = signed(window) * _STEP, signed(middles[window])
        if shared[window] < _ANCHOR_GAIN:
            break
        if taken[x] or taken[y]:
            continue
        a, b, gain = _grow(pair, taken, a_size, x, y)
        if gain < _STRETCH_GAIN:
            continue
        _take(taken, a, b)
        a_core = b_core = (size, 0)
        for row in range(passages):
            p, q = sides(spans, row, a_size)
            if p[0] < a[1] and a[0] < p[1] and q[0] < b[1] and b[0] < q[1]:
                a_core = min(a_core[0], p[0]), max(a_core[1], p[1])
                b_core = min(b_core[0], q[0]), max(b_core[1], q[1])
        if a_core[1]:
            a, b = _trim(pair.gains, a, a_core), _trim(pair.gains, b, b_core)
        _record(spans, count, a, b, a_size)
        count += 1

    for row in range(passages):
        _take(taken, *sides(spans, row, a_size))
    a, b = _summary(pair, taken, (0, a_size), (a_size, size))
    if a[0] == a[1]:
        b, a = _summary(pair, taken, (a_size, size), (0, a_size))
    if b[0] < b[1]:
        _record(spans, count, a, b, a_size)
        count += 1
    return count
