"""What the jobs on lists of strings share."""

from pathlib import Path

import numpy as np
import polars as pl


def distinct_texts(path: Path) -> pl.Series:
    from retold.knn.copies import collapse
    from retold.tables.documents import read_documents

    return collapse(read_documents(path).texts).distinct


def sample(texts: pl.Series, size: int) -> np.ndarray:
    """Rows that no method has drawn for itself."""
    return np.random.default_rng(1).choice(len(texts), min(size, len(texts)), replace=False)
