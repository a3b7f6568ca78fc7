"""What is watched. Each measure is a change from 0 to 1, and a scheme's is 1 - its similarity."""

from retold.drift.pair import Pair
from retold.drift.schemes import SCHEMES, share
from retold.drift.snapshot import MIDDLE, Snapshot
from retold.runtime.arrays import Bools

type Changes = dict[str, float]

# The least rise over its forecast that matters, however steady a series is. Those for veo, vs and
# ss are wide, and vr and seqs have none: all five move when unimportant vertices go.
LEAST_RISE = {
    "veo": 0.08,
    "vs": 0.2,
    "ss": 0.08,
    "vertices_lost": 0.05,
    "quality_lost": 0.015,
    "region_lost": 0.02,
    "vertices_gained": 0.05,
    "quality_gained": 0.03,
    "edges_cut": 0.05,
    "edges_added": 0.05,
    "edges_rewired": 0.01,
    "edges_shifted": 0.005,
    "weight_changed": 0.1,
    "size_changed": 0.25,
}
MEASURES = list(dict.fromkeys([*SCHEMES, *LEAST_RISE]))


def _quality_share(snapshot: Snapshot, marked: Bools) -> float:
    """The low stratum counts for nothing."""
    quality = snapshot.quality * snapshot.among_best(MIDDLE)
    return share(quality[marked].sum(), quality.sum())


def structural_changes(pair: Pair) -> Changes:
    old, new, sums = pair.old, pair.new, pair.sums
    cut = share(sums.cut, sums.cut + sums.shared)
    added = share(sums.added, sums.added + sums.shared)
    return {
        "vertices_lost": share(old.size - pair.shared_vertices, old.size),
        "quality_lost": _quality_share(old, pair.lost),
        "region_lost": share(int(pair.hole.region.sum()), old.size),
        "vertices_gained": share(new.size - pair.shared_vertices, new.size),
        "quality_gained": _quality_share(new, pair.gained),
        "edges_cut": cut,
        "edges_added": added,
        "edges_rewired": min(cut, added),
        "edges_shifted": share(sums.shifted, sums.cut + sums.shared),
        "weight_changed": share(sums.weight_change, sums.weight),
        "size_changed": share(abs(new.edges - old.edges), max(old.edges, new.edges)),
    }


def count_items(pair: Pair, name: str) -> float:
    """How many things a measure is a share of."""
    if name == "size_changed":
        return max(pair.old.edges, 1)
    if name.startswith(("edges", "weight")):
        return max(pair.sums.shared + min(pair.sums.cut, pair.sums.added), 1)
    return max(pair.new.size if name.endswith("gained") else pair.old.size, 1)


def measure_changes(pair: Pair, seed: int) -> Changes:
    unlike = {name: 1 - scheme(pair, seed)[0] for name, scheme in SCHEMES.items()}
    return unlike | structural_changes(pair)


def as_shown(name: str, change: float) -> float:
    """A scheme is shown as a similarity. This also turns what is shown back into a change."""
    return 1 - change if name in SCHEMES else change
