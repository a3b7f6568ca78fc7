"""Slow and obvious versions of the set measures and of clustering. They use nothing of retold."""

import random

from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer


def shingles(text, shingle="char:3"):
    unit, width = shingle.split(":")
    units, width = tuple(text.lower().split() if unit == "word" else text), int(width)
    return [units[at : at + width] for at in range(max(len(units) - width + 1, bool(units)))]


def jaccards(texts, shingle="char:3"):
    sets = CountVectorizer(analyzer=lambda text: shingles(text, shingle), binary=True)
    sets = sets.fit_transform(texts)
    shared = (sets @ sets.T).toarray()
    return shared / (shared.diagonal()[:, None] + shared.diagonal() - shared)


def cosines(texts, shingle="char:3"):
    vectors = TfidfVectorizer(analyzer=lambda text: shingles(text, shingle)).fit_transform(texts)
    return (vectors @ vectors.T).toarray()


def representatives(matches):
    leaders = []
    for row, matched in enumerate(matches):
        earlier = (other for other in range(row) if leaders[other] == other and matched[other])
        leaders.append(next(earlier, row))
    return leaders


def families(count, size, words=12, seed=0):
    """Distinct texts, in families that drift apart a word at a time, shuffled."""
    chance = random.Random(seed)
    vocabulary = ["".join(chance.choices("abcdefghijkl", k=4)) for _ in range(600)]
    texts = []
    for _ in range(count):
        family = [chance.choices(vocabulary, k=words)]
        while len(family) < size:
            child = list(chance.choice(family))
            child[chance.randrange(words)] = chance.choice(vocabulary)
            family.append(child)
        texts += map(" ".join, family)
    texts = sorted(set(texts))
    chance.shuffle(texts)
    return texts
