from collections import defaultdict
from itertools import permutations

import numpy as np
import pytest

from retold.memes.lockstep import Lockstep, Posts


def lockstep_of(rows, width, sources):
    """Rows are meme, source, document and time."""
    memes, authors, documents, times = np.array(sorted(rows, key=lambda row: (row[0], row[3]))).T
    numbers = (column.astype(np.int32) for column in (memes, authors, documents))
    return Lockstep(Posts(*numbers, times.copy(), times + width), sources)


def naive_pairs(rows, width, within):
    shared = defaultdict(set)
    for (meme, a, _, a_time), (other, b, _, b_time) in permutations(rows, 2):
        if meme == other and a < b and abs(a_time - b_time) + width <= within:
            shared[a, b].add(meme)
    return {pair: len(memes) for pair, memes in shared.items()}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("width", "within"), [(1, 1), (1, 8), (5, 8), (9, 8), (1, 1000)])
def test_pairs_and_their_evidence_match_a_naive_twin(seed, width, within):
    draw = np.random.default_rng(seed).integers
    rows = [(draw(4), draw(40), document, draw(30)) for document in range(200)]
    lockstep, expected = lockstep_of(rows, width, 40), naive_pairs(rows, width, within)
    found = {(a, b): memes for a, b, memes, _ in lockstep.pairs(within).rows()}
    assert found == {pair: memes for pair, memes in expected.items() if memes > 1}
    for pair in list(found)[:10]:
        assert len(lockstep.meetings(np.array(pair), within)) == found[pair]


def test_one_joint_statement_is_no_habit():
    rows = [(meme, source, source, 0) for meme in range(5) for source in (0, 1)]
    assert lockstep_of(rows, 1, 2).pairs(10).is_empty()
    again = [*rows, (5, 0, 2, 100), (5, 1, 3, 101)]
    assert lockstep_of(again, 1, 2).pairs(10).rows() == [(0, 1, 6, 1.0)]
