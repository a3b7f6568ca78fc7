"""A string's letters as features: its first e, its second e, and so on.

Two strings share at least as many of these features as any alignment of them has matches.
"""

import numpy as np

from retold.measures.planes import MOST_FEATURES
from retold.measures.spelling import LETTERS, Spelling, letter
from retold.runtime.arrays import Array, Ints, offsets_of
from retold.runtime.jit import inline


def histogram_planes(spelling: Spelling) -> Ints:
    """The planes of each letter are [i] up to [i + 1]: enough for all but unusual strings."""
    letters = letter.py_func  # type: ignore[attr-defined]
    folded = [letters(symbol) for symbol in range(len(spelling.frequencies))]
    usual = np.bincount(folded, spelling.frequencies, LETTERS) / (len(spelling.offsets) - 1)
    usual *= min(1, MOST_FEATURES / 5 / usual.sum())
    return 1 + offsets_of(np.where(usual > 0, 4 * usual + 4, 0).astype(np.int64))


@inline
def write_histogram(word: Array, planes: Ints, seen: Ints, out: Array) -> None:
    """seen is LETTERS zeros, before and after."""
    for at in range(word.size):
        folded = letter(word[at])
        out[at] = min(planes[folded] + seen[folded], planes[folded + 1] - 1)
        seen[folded] += 1
    for symbol in word:
        seen[letter(symbol)] = 0
