from collections import defaultdict
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

from retold.memes.rewording.shortlist import DEPTH, FEWEST_SHARED, LOOSE, RAREST, TOP, shortlist
from retold.runtime.arrays import Rows, offsets_of
from retold.runtime.threads import use_threads


def naive_shortlist(sentences, documents):
    holders, rows = defaultdict(list), []
    for number, terms in enumerate(sentences):
        others = set()
        for key in combinations(list(terms)[:RAREST], 2):
            others.update(holders[key][-DEPTH:])
            holders[key].append(number)
        crowd = []
        for other in others:
            common = terms.keys() & sentences[other].keys()
            shared = sum(min(terms[stem], sentences[other][stem]) for stem in common)
            total = sum(terms.values()) + sum(sentences[other].values())
            if documents[other] != documents[number] and 2 * shared >= LOOSE * total:
                crowd.append((-Fraction(shared, total), other, shared, total, len(common)))
        best = [row for row in sorted(crowd) if row[4] >= FEWEST_SHARED][:TOP]
        rows += [(number, *row[1:4], len(crowd)) for row in best]
    return rows


@pytest.mark.parametrize(
    ("vocabulary", "longest", "heaviest"), [(14, 9, 1), (30, 20, 255), (200, 128, 9)]
)
@pytest.mark.parametrize(("first_new", "threads"), [(0, 1), (0, 3), (250, 2), (300, 1)])
def test_shortlist_matches_naive_twin(vocabulary, longest, heaviest, first_new, threads):
    random = np.random.default_rng(vocabulary)
    stems = random.choice(2**24, vocabulary, replace=False)
    sentences = [
        {
            int(stems[at]): int(random.integers(1, heaviest + 1))
            for at in sorted(random.choice(vocabulary, random.integers(longest + 1), replace=False))
        }
        for _ in range(300)
    ]
    documents = np.sort(random.integers(150, size=300)).astype(np.int32)
    values = [stem << 8 | weight for terms in sentences for stem, weight in terms.items()]
    terms = Rows(offsets_of([len(terms) for terms in sentences]), np.array(values, np.uint32))
    expected = naive_shortlist(sentences, documents)
    assert len(expected) > 100
    with use_threads(threads):
        found = shortlist(terms, documents, first_new).rows()
    assert found == [row for row in expected if row[0] >= first_new]
