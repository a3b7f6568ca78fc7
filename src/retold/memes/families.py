"""Split links into families, each of which can be grouped without the others.

Links are of one family if their spans overlap in a document, or a chain of such links joins them.
"""

import numpy as np
import polars as pl

from retold.graphs.components import components
from retold.memes.spans import Spans
from retold.runtime.arrays import Array, Hashes, Ids


def link_digests(links: pl.DataFrame) -> Hashes:
    """Another release of Polars may hash otherwise, which only makes every link look new."""
    return links.hash_rows().to_numpy()


def sum_digests(digests: Hashes, groups: Array, size: int) -> Hashes:
    sums = np.zeros(size, np.uint64)
    np.add.at(sums, groups, digests)
    return sums


def number_stretches(spans: Spans) -> Ids:
    """Give one number to the spans that touch, or that others join up."""
    order = spans.order()
    reach = np.maximum.accumulate(spans.ends[order])
    stretches = np.zeros(order.size, np.int32)
    stretches[order[1:]] = np.cumsum(spans.starts[order[1:]] > reach[:-1], dtype=np.int32)
    return stretches


def family_keys(links: pl.DataFrame, digests: Hashes) -> Hashes:
    """Give each link a digest of its whole family, which changes when any link in it does."""
    stretches = number_stretches(Spans.both_sides(links))
    a, b = np.split(stretches, 2)
    size = int(stretches.max(initial=0)) + 1
    families = components(a, b, size)[a]
    return sum_digests(digests, families, size)[families]
