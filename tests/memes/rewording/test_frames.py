from collections import Counter

import numpy as np

from retold.memes.rewording.frames import TERMS, count_vocabulary, list_frames
from retold.runtime.arrays import Rows, offsets_of

JOINTS = [1 << 8 | 2, 2 << 8 | 1]


def sentences(count, first_word=10, seed=0):
    """Rows of eight terms: half are joints, and the others follow Zipf's law."""
    draw = np.random.default_rng(seed)
    words = np.exp(draw.uniform(0, 9, (count, 8))).astype(np.uint32) + first_word << 8 | 7
    return np.where(draw.random(words.shape) < 0.5, draw.choice(JOINTS, words.shape), words)


def piece(rows):
    offsets = offsets_of(np.full(len(rows), rows.shape[1]))
    return Rows(offsets, rows.ravel().astype(np.uint32)), np.ones(len(rows), np.bool_)


def naive_bound_frames(rows, uncommon, most_uses):
    counts, uses = Counter(rows.ravel().tolist()), {}
    for sentence, row in enumerate(rows.tolist()):
        for word in range(5):
            phrase = row[word : word + 4]
            if {*JOINTS} & {*phrase[1:3]} and not {*JOINTS} & {phrase[0], phrase[3]}:
                for gap in range(4):
                    commonest = max(counts[phrase[step]] for step in (0, 3, gap))
                    if commonest <= uncommon + most_uses:
                        frame = gap, *phrase[:gap], *phrase[gap + 1 :]
                        ends = max(counts[phrase[0]], counts[phrase[3]])
                        uses.setdefault(frame, []).append((sentence, word, commonest, ends))
    return {
        (sentence, word, gap)
        for (gap, *kept), found in uses.items()
        for sentence, word, commonest, _ in found
        if len(found) >= 2
        and min(counts[term] for term in kept) <= 3 * len(found)
        and commonest - 2 * len(found) <= uncommon
        and any(
            ends - 2 * len(found) <= len(rows) / 2000 and most - 2 * len(found) <= uncommon
            for *_, most, ends in found
        )
    }


def test_bound_frames_match_a_naive_twin():
    rows = sentences(6000)
    pieces = [piece(part) for part in np.split(rows, [1000, 1001])]
    vocabulary = count_vocabulary(pieces)
    found = list_frames(pieces, vocabulary).filter("bound")
    expected = naive_bound_frames(rows, vocabulary.uncommon, vocabulary.most_uses)
    assert len(expected) > 10
    assert set(found.select("sentence", "word", "gap").rows()) == expected
    assert all(
        [*rows[row, at : at + 4]] == terms
        for row, at, *terms in found["sentence", "word", *TERMS].rows()
    )


def test_more_languages_do_not_make_more_words_uncommon():
    languages = [piece(sentences(300_000, 10 + 10_000 * n, n)) for n in range(6)]
    three, six = (count_vocabulary(languages[:count]).uncommon for count in (3, 6))
    assert six <= 1.2 * three
