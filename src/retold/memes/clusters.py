"""Join linked places into clusters, without letting a chain of links wander off.

A link lines two places up, so the places of a cluster lie along one axis. A cluster's core is
where its founding place lies on that axis. Two clusters join only if their cores coincide: "sent a
letter to the Secretary" then cannot slide, a word at a time, into "the Secretary of Labor said".
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from retold.memes.places import Places
from retold.runtime.arrays import Ids
from retold.runtime.jit import bare_kernel, inline

_SAME_CORE = 0.5


class _Forest(NamedTuple):
    """Each place's parent, and its start on the parent's axis. A root has its cluster's size."""

    parents: Ids
    shifts: Ids
    sizes: Ids


@inline
def _locate(parents: Ids, shifts: Ids, place: int) -> tuple[int, int]:
    """Give a place's root, and its start on the root's axis. Joining by size keeps paths short."""
    shift = 0
    while parents[place] != place:
        shift += shifts[place]
        place = parents[place]
    return place, shift


@bare_kernel
def _join(a: Ids, b: Ids, offsets: Ids, lengths: Ids, forest: _Forest) -> None:
    """Links come strongest first. Place a starts `offset` after place b."""
    parents, shifts, sizes = forest
    for link in range(a.size):
        root, at = _locate(parents, shifts, b[link])
        other, other_at = _locate(parents, shifts, a[link])
        shift = at + offsets[link] - other_at
        if sizes[other] > sizes[root]:
            root, other, shift = other, root, -shift
        shared = min(lengths[root], shift + lengths[other]) - max(0, shift)
        if root != other and shared >= _SAME_CORE * max(lengths[root], lengths[other]):
            parents[other], shifts[other] = root, shift
            sizes[root] += sizes[other]
    for place in range(parents.size):
        while parents[parents[place]] != parents[place]:
            parents[place] = parents[parents[place]]
    # A place that fitted no core still belongs with its strongest link.
    for end in range(2 * a.size):
        place = b[end // 2] if end % 2 else a[end // 2]
        partner = a[end // 2] + b[end // 2] - place
        if parents[place] == place and sizes[place] == 1:
            parents[place] = parents[partner]
            sizes[parents[partner]] += 1


def cluster_places(places: Places, links: pl.DataFrame) -> Ids:
    """Number each place's cluster, from zero."""
    starts, ends = places.table["start"].to_numpy(), places.table["end"].to_numpy()
    middles = links.select(
        (pl.col("b_start") + pl.col("b_end") - pl.col("a_start") - pl.col("a_end")) // 2
    )
    offsets = starts[places.a] + middles.to_series().to_numpy() - starts[places.b]
    strength = links["words"].to_numpy() * links["score"].to_numpy()
    order = np.argsort(-np.minimum(4 * strength, 2**15 - 1).astype(np.int16), stable=True)
    parents = np.arange(starts.size, dtype=np.int32)
    forest = _Forest(parents, np.zeros_like(parents), np.ones_like(parents))
    _join(places.a[order], places.b[order], offsets[order], ends - starts, forest)
    return renumber(parents)


def renumber(labels: Ids) -> Ids:
    """Close the gaps between labels, keeping their order."""
    used = np.bincount(labels) > 0
    return (np.cumsum(used, dtype=np.int32) - 1)[labels]
