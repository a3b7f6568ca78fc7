"""What changed between two snapshots, in plain words."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import polars as pl

from retold.drift.measures import Changes
from retold.drift.pair import Pair
from retold.drift.schemes import share
from retold.drift.snapshot import HIGH, Snapshot
from retold.runtime.arrays import Bools

_EXAMPLES = 5
_MANY = 10
_NAME_LENGTH = 80
# A loss is of important vertices if they make up this much of its rim. It takes more if
# they were all connected.
_MOSTLY, _NEARLY_ALL = 0.7, 0.92
# Past this cohesion, even important vertices went as a region.
_TIGHT = 2.5


class Terms(NamedTuple):
    """What the parts of a graph are called."""

    vertex: str = "vertex"
    vertices: str = "vertices"
    edges: str = "edges"
    quality: str = "quality"


OF_A_GRAPH, OF_A_STUDY = Terms(), Terms("source", "sources", "pairs", "influence")


class Reason(NamedTuple):
    kind: str
    text: str


def _list(names: pl.Series) -> str:
    return ", ".join(str(name)[:_NAME_LENGTH] for name in names.head(_EXAMPLES))


def _vertices(snapshot: Snapshot, marked: Bools, terms: Terms) -> tuple[str, str]:
    """How many are marked, and what they were worth."""
    count = int(marked.sum())
    worth = snapshot.quality[marked].sum() / (snapshot.quality.sum() or 1)
    best = _list(snapshot.nodes.gather(snapshot.order[marked[snapshot.order]][:_EXAMPLES]))
    shares = f"{count / snapshot.size:.1%} of all, with {worth:.1%} of the {terms.quality}"
    noun = terms.vertex if count == 1 else terms.vertices
    return f"{count:,} {noun}", f"({shares}), {'led by' if count > _EXAMPLES else 'namely'} {best}"


def _lost(pair: Pair, excess: Changes, terms: Terms) -> Reason:
    old, (region, by_chance, rim, worn_off, cohesion) = pair.old, pair.hole
    usual = max(pair.lost.sum() - excess["vertices_lost"] * old.size, worn_off)
    usual += usual**0.5  # Give or take chance.
    important = pair.lost & old.among_best(HIGH)
    # Hubs that go at random also link to each other and strand their leaves, as a region would.
    # The rim tells the two apart: a region's has vertices of every rank.
    needed = _NEARLY_ALL if (region & important).sum() >= 0.9 * important.sum() else _MOSTLY
    only_important = (rim & important).sum() >= needed * max(rim.sum() - usual, 1)
    only_important &= excess["quality_lost"] > excess["region_lost"]
    is_region = region.sum() > 2 and excess["region_lost"] >= excess["vertices_lost"] / 2
    if is_region and not by_chance and (cohesion > _TIGHT or not only_important):
        count, worth = _vertices(old, region, terms)
        return Reason("region", f"A connected region of {count} vanished {worth}.")
    if important.any() and (only_important or excess["quality_lost"] > 2 * excess["vertices_lost"]):
        count, worth = _vertices(old, important, terms)
        others = int(pair.lost.sum() - important.sum())
        rest = f" With them went {others:,} more." if others else ""
        text = f"Important {terms.vertices} were lost: {count} went {worth}.{rest}"
        return Reason("important", text)
    count, worth = _vertices(old, pair.lost, terms)
    which = "Most" if 2 * pair.lost.sum() > old.size else "Scattered"
    return Reason("lost", f"{which} {terms.vertices} were lost: {count} {worth}.")


def _gained(pair: Pair, excess: Changes, terms: Terms) -> Reason:
    count, worth = _vertices(pair.new, pair.gained, terms)
    important = (pair.gained & pair.new.among_best(HIGH)).any()
    which = f"{'important ' if important else ''}{terms.vertices}".capitalize()
    return Reason("gained", f"{which} were gained: {count} {worth}.")


def _edges(pair: Pair, excess: Changes, terms: Terms) -> Reason:
    sums = pair.sums
    most = np.argsort(-pair.rewired, kind="stable")[:_EXAMPLES]
    detail = (
        f"among the same {terms.vertices}: {sums.cut:,.0f} cut and {sums.added:,.0f} added, "
        f"most of all from {_list(pair.nodes.gather(most[pair.rewired[most] > 0]))}."
    )
    edges, cut, added = terms.edges.capitalize(), excess["edges_cut"], excess["edges_added"]
    if sums.shifted >= _MANY and excess["edges_shifted"] > abs(cut) / 4:
        hint = f"{sums.shifted:,.0f} moved to the next {terms.vertex} by id, as when rows slip."
        return Reason("rewired", f"{edges} were rewired {detail} {hint}")
    if excess["edges_rewired"] > max(cut, added) / 4:
        return Reason("rewired", f"{edges} were rewired {detail}")
    kind = "cut" if cut > added else "added"
    return Reason(kind, f"{edges} were {kind} {detail}")


def _reweighted(pair: Pair, excess: Changes, terms: Terms) -> Reason:
    moved = pair.sums.weight_change / pair.sums.weight
    old, new = (side.links.weights.sum() or side.edges for side in (pair.old, pair.new))
    return Reason(
        "reweighted",
        f"The same {terms.edges} weigh differently, by {moved:.1%} of their weight in both "
        f"snapshots. The total went from {old:,.6g} to {new:,.6g}.",
    )


def _resized(pair: Pair, terms: Terms) -> Reason:
    old, new = pair.old, pair.new
    kind = "shrank" if new.edges < old.edges else "grew"
    edges = f"{old.edges:,} to {new.edges:,} {terms.edges}"
    vertices = f"{old.size:,} to {new.size:,} {terms.vertices}"
    marked, side, which = (
        (pair.lost, old, "Gone") if kind == "shrank" else (pair.gained, new, "New")
    )
    names = f" {which}: {' '.join(_vertices(side, marked, terms))}." if marked.any() else ""
    return Reason(kind, f"The graph {kind} from {edges}, and {vertices}.{names}")


def _requalified(pair: Pair, terms: Terms) -> Reason:
    moves = np.zeros(pair.nodes.len())
    for side, sign in zip(pair.sides, (1, -1), strict=True):
        moves[side.joint] += sign * side.quality
    most = np.argsort(-np.abs(moves), kind="stable")[:_EXAMPLES]
    if not moves.any():
        return Reason("none", "Nothing changed more than usual.")
    names = _list(pair.nodes.gather(most[moves[most] != 0]))
    text = f"{terms.quality.capitalize()} moved between {terms.vertices}, most of all at {names}."
    return Reason("quality", text)


_CAUSES = (
    (_lost, ("vertices_lost", "quality_lost", "region_lost")),
    (_gained, ("vertices_gained", "quality_gained")),
    (_edges, ("edges_cut", "edges_added", "edges_rewired", "edges_shifted")),
    (_reweighted, ("weight_changed",)),
)


def explain(
    pair: Pair, excess: Changes, breached: Collection[str] = (), terms: Terms = OF_A_GRAPH
) -> Reason:
    """Excess is each change less its forecast. The main cause leads, and gives the kind."""
    if "size_changed" in breached and not any({*names} & {*breached} for _, names in _CAUSES):
        return _resized(pair, terms)
    # Changes among the same vertices are shares of their edges, which may be few of all.
    reach = share(pair.sums.shared + pair.sums.cut, pair.old.edges) if pair.old.edges else 1
    sizes = {
        name: value * reach if name.startswith(("edges", "weight")) else value
        for name, value in excess.items()
    }
    sized = [
        (any(name in breached for name in names), size, describe)
        for describe, names in _CAUSES
        if (size := max(sizes[name] for name in names)) > 0
    ]
    if not sized:
        return _requalified(pair, terms)
    sized.sort(key=lambda cause: cause[:2], reverse=True)
    breaches, largest, _ = sized[0]
    if "ss" in breached and not breaches and largest < excess["ss"] / 4:
        return _requalified(pair, terms)
    reasons = [
        describe(pair, excess, terms)
        for breach, size, describe in sized
        if breach == breaches and size >= largest / 2
    ]
    return Reason(reasons[0].kind, " ".join(reason.text for reason in reasons))
