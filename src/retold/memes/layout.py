"""Find the document that holds a word, among all the words of a corpus."""

from typing import NamedTuple

import numpy as np

from retold.runtime.arrays import Ids, Ints
from retold.runtime.integers import signed
from retold.runtime.jit import inline


class Layout(NamedTuple):
    """Where documents start, and the document of every word whose low `bits` are zero."""

    offsets: Ints
    signposts: Ids
    bits: int


def lay_out(offsets: Ints) -> Layout:
    # A few signposts to a document are enough, and stay in the cache.
    documents = np.arange(offsets.size - 1, dtype=np.int32)
    bits = max(0, (int(offsets[-1]) // offsets.size).bit_length() - 2)
    return Layout(offsets, documents.repeat(np.diff(-(-offsets >> bits))), bits)


@inline
def document_near(layout: Layout, place: int) -> int:
    """Give the word's document, or one shortly before it."""
    return signed(layout.signposts[np.uint64(place >> layout.bits)])


@inline
def document_at(layout: Layout, place: int) -> int:
    document = document_near(layout, place)
    # The first step is taken without a branch, which would often be mispredicted.
    document += signed(layout.offsets[np.uint64(document + 1)] <= place)
    while layout.offsets[np.uint64(document + 1)] <= place:
        document += 1
    return document
