"""Invented strings, and the slow, obvious answers to check against."""

import random
from functools import cache

import numpy as np
import polars as pl
from rapidfuzz import process
from rapidfuzz.distance import Hamming, JaroWinkler, Levenshtein

from retold.knn.search import Search
from retold.measures.registry import build_measure

# A name, then our metric and costs, then RapidFuzz's scorer and options.
MEASURES = {
    "jaro-winkler": ("jaro-winkler", None, JaroWinkler, {}),
    "levenshtein": ("levenshtein", None, Levenshtein, {}),
    "hamming": ("hamming", None, Hamming, {}),
    "indel": ("weighted-levenshtein", (1, 1, 2), Levenshtein, {"weights": (1, 1, 2)}),
    "lopsided": ("weighted-levenshtein", (1, 3, 2), Levenshtein, {"weights": (1, 3, 2)}),
}


@cache
def phrases(count, seed=0, words=(2, 7), letters="eeeettaaooiinnsshrdlcumwfgypbvk"):
    """Distinct phrases over a skewed vocabulary. A third are edits of earlier ones."""
    chance = random.Random(seed)
    vocabulary = ["".join(chance.choices(letters, k=chance.randint(2, 9))) for _ in range(3000)]
    weights = np.cumsum(1 / np.arange(5, 3005)).tolist()
    found, order = set(), []
    while len(order) < count:
        if order and chance.random() < 1 / 3:
            old = chance.choice(order)
            at = chance.randrange(len(old))
            text = old[:at] + chance.choice(letters) + old[at + chance.randint(0, 2) :]
        else:
            size = chance.randint(*words)
            text = " ".join(chance.choices(vocabulary, cum_weights=weights, k=size))
        if text not in found:
            found.add(text)
            order.append(text)
    return order


def search_of(texts, name, first_target=0, seed=0):
    metric, costs, _, _ = MEASURES[name]
    series = pl.Series(texts)
    return Search(series, build_measure(metric, series, costs=costs), first_target, seed)


def all_scores(queries, targets, name):
    _, _, scorer, options = MEASURES[name]
    scores = process.cdist(
        queries, targets, scorer=scorer.normalized_similarity, scorer_kwargs=options, dtype="f8"
    )
    return scores.round(10)


def nearest(scores, k, least=0.0):
    """Each row's best columns, ties by position. A negative score is no pair."""
    best = np.argsort(-scores, axis=1, kind="stable")[:, :k]
    return [[int(b) for b in row if scores[a, b] >= least] for a, row in enumerate(best)]


def without_self(scores):
    np.fill_diagonal(scores, -1)
    return scores


def true_recall(texts, graph, name, rows, first_target=0):
    scores = all_scores([texts[row] for row in rows], texts[first_target:], name)
    if first_target == 0:
        scores[np.arange(len(rows)), rows] = -1
    worst = np.sort(scores, axis=1)[:, -graph.k]
    return (graph.best.scores[rows] >= worst[:, None] - 1e-9).mean()
