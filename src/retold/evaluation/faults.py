"""The faults that Papadimitriou, Dasdan and Garcia-Molina inject into a snapshot."""

from typing import NamedTuple

import numpy as np

from retold.drift.snapshot import (
    HIGH,
    MIDDLE,
    Snapshot,
    make_snapshot,
    sort_links,
    sources_of,
    weights_of,
)
from retold.graphs.components import components
from retold.runtime.arrays import Array, Bools, Ids

_STRATA = {"high": (0, HIGH), "middle": (HIGH, MIDDLE), "low": (MIDDLE, 1)}


class Fault(NamedTuple):
    # "region", a stratum, or "skip".
    name: str
    # The share of the vertices to remove, or which out-link to move.
    size: float


FAULTS = [
    *(Fault(name, size) for name in ("region", *_STRATA) for size in (0.035, 0.07, 0.105)),
    *(Fault("skip", link) for link in (1, 2, 3, 4)),
]


def _region(snapshot: Snapshot, count: int, random: np.random.Generator) -> Array:
    """The vertices nearest to a random one, with links followed both ways."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order

    offsets, targets, _ = snapshot.links
    labels = components(sources_of(snapshot.links), targets, snapshot.size)
    room = np.bincount(labels)[labels]
    start = int(random.choice(np.flatnonzero(room >= min(count, int(room.max())))))
    matrix = csr_array((np.ones(targets.size), targets, offsets), (snapshot.size,) * 2)
    return breadth_first_order(matrix, start, directed=False, return_predecessors=False)[:count]


def _rebuilt(snapshot: Snapshot, sources: Ids, kept: Bools, keep_quality: bool) -> Snapshot:
    """As in an edge list, a vertex that is left with no edge goes too."""
    sources, targets = sources[kept], snapshot.links.neighbors[kept]
    present = np.zeros(snapshot.size, np.bool_)
    present[sources] = present[targets] = True
    numbers = np.cumsum(present, dtype=np.int32) - 1
    if (weights := weights_of(snapshot.links)) is not None:
        weights = weights[kept]
    links = sort_links(numbers[sources], numbers[targets], int(present.sum()), weights)
    quality = snapshot.quality[present] if keep_quality else None
    return make_snapshot(snapshot.nodes.filter(present), links, quality)


def inject(
    snapshot: Snapshot, fault: Fault, random: np.random.Generator, *, keep_quality: bool = False
) -> Snapshot:
    """A damaged copy. It is ranked afresh, unless its quality is to be kept."""
    offsets, targets, _ = snapshot.links
    sources = sources_of(snapshot.links)
    removed = np.zeros(snapshot.size, np.bool_)
    count = max(round(fault.size * snapshot.size), 1)
    if fault.name == "skip":
        moved = offsets[:-1][np.diff(offsets) >= fault.size] + int(fault.size) - 1
        sources[moved] = (sources[moved] + 1) % snapshot.size
    elif fault.name == "region":
        removed[_region(snapshot, count, random)] = True
    else:
        start, stop = (round(end * snapshot.size) for end in _STRATA[fault.name])
        removed[random.permutation(snapshot.order[start:stop])[:count]] = True
    return _rebuilt(snapshot, sources, ~(removed[sources] | removed[targets]), keep_quality)
