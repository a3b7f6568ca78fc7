"""Invented posts, and a naive count of what they hold."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import combinations

import numpy as np
import polars as pl

START = datetime(2024, 3, 4, tzinfo=UTC)


def posts(hours, each, seed=0, vocabulary=3000):
    rng = np.random.default_rng(seed)
    size = hours * each
    words = rng.zipf(1.25, (size, 12)) % vocabulary
    return pl.DataFrame(
        {
            "time": [START + timedelta(hours=row / each) for row in range(size)],
            "source": [f"user{user}" for user in rng.integers(0, 30, size)],
            "text": [" ".join(f"w{word}" for word in text) for text in words.tolist()],
        }
    )


def holding(texts, of):
    """How many texts hold each term, pair or run of words."""
    counts = Counter()
    for words in map(str.split, texts):
        runs = (words[a:b] for a, b in combinations(range(len(words) + 1), 2) if b - a > 1)
        groups = {
            "terms": zip(words),
            "pairs": combinations(sorted(set(words)), 2),
            "phrases": runs,
        }
        counts.update(set(map(" ".join, groups[of])))
    return counts
