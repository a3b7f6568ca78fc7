"""Split links into families, each of which can be grouped without the others.

Links are of one family if their spans overlap in a document, or a chain of such links joins them.
"""

import numpy as np
import polars as pl

from retold.graphs.components import components
from retold.memes.spans import Spans
from retold.runtime.arrays import Array, Hashes


def link_digests(links: pl.DataFrame) -> Hashes:
    """Another release of Polars may hash otherwise, which only makes every link look new."""
    return links.hash_rows().to_numpy()


def sum_digests(digests: Hashes, groups: Array, size: int) -> Hashes:
    sums = np.zeros(size, np.uint64)
    np.add.at(sums, groups, digests)
    return sums


def family_keys(links: pl.DataFrame, digests: Hashes) -> Hashes:
    """Give each link a digest of its whole family, which changes when any link in it does."""
    starts, ends = spans = Spans.both_sides(links)
    order = spans.order()
    reach = np.maximum.accumulate(ends[order])
    stretches = np.zeros(order.size, np.int32)
    stretches[order[1:]] = np.cumsum(starts[order[1:]] > reach[:-1], dtype=np.int32)
    a, b = np.split(stretches, 2)
    size = int(stretches.max(initial=0)) + 1
    families = components(a, b, size)[a]
    return sum_digests(digests, families, size)[families]
