"""PageRank's linear system, solved one strong component at a time by Gauss-Seidel sweeps.

The unknown is each vertex's share: what it passes along a link of weight 1.
"""

from typing import NamedTuple

import numpy as np

from retold.graphs.csr import Graph
from retold.runtime.arrays import Floats, Ids, Rows
from retold.runtime.jit import bare_kernel, inline

OUTSIDE = -1
_SWEEPS_PER_LEAP = 3


class Vertices(NamedTuple):
    teleport: Floats
    # A vertex's score is its share times this: the weight of its links, over the damping.
    score_per_share: Floats
    share: Floats
    # Its place in the component being solved, or OUTSIDE.
    row: Ids


class Equations(NamedTuple):
    """Room for one component: a row for each member, and the links between members."""

    links: Graph
    # The score that arrives by teleport and from components upstream.
    inflow: Floats
    # The share that a unit of arriving score becomes, once links to self are allowed for.
    gain: Floats
    # The score that leaves the component for each unit of share.
    leak: Floats
    # The weight of the links to earlier rows, which see a new share one sweep late.
    lag: Floats
    share: Floats
    # What the last sweep added to the share.
    step: Floats


@inline
def _set_up(incoming: Graph, members: Ids, vertices: Vertices, equations: Equations) -> float:
    """Fill in the equations of a component, and give its total inflow."""
    offsets, sources, weights = incoming
    teleport, score_per_share, solved, row_of = vertices
    (ends, columns, kept_weights), inflow, gain, leak, lag, share, step = equations
    for row in range(members.size):
        row_of[members[row]] = row
        leak[row] = score_per_share[members[row]]
        lag[row] = share[row] = step[row] = 0.0
    kept, total = 0, 0.0
    for row in range(members.size):
        vertex = members[row]
        arriving, to_self = teleport[vertex], 0.0
        for edge in range(np.uint64(offsets[vertex]), np.uint64(offsets[vertex + 1])):
            source = np.uint32(sources[edge])
            weight = weights[edge] if weights.size else 1.0
            if row_of[source] == OUTSIDE:
                arriving += weight * solved[source]
                continue
            column = np.uint32(row_of[source])
            leak[column] -= weight
            if column == row:
                to_self += weight
                continue
            lag[column] += weight if column > row else 0.0
            columns[np.uint64(kept)] = column
            if weights.size:
                kept_weights[kept] = weight
            kept += 1
        ends[row + 1] = kept
        inflow[row] = arriving
        gain[row] = 1 / (score_per_share[vertex] - to_self)
        total += arriving
    return total


@inline
def _gather(columns: Ids, weights: Floats, share: Floats, at: np.uint64, end: np.uint64) -> float:
    one, two, three, four = np.uint64(1), np.uint64(2), np.uint64(3), np.uint64(4)
    a = 0.0
    if weights.size:
        for edge in range(at, end):
            a += weights[edge] * share[np.uint32(columns[edge])]
        return a
    if at + four <= end:
        b = c = d = 0.0  # Four sums, so that no addition waits for the one before.
        while at + four <= end:
            a += share[np.uint32(columns[at])]
            b += share[np.uint32(columns[at + one])]
            c += share[np.uint32(columns[at + two])]
            d += share[np.uint32(columns[at + three])]
            at += four
        a = (a + b) + (c + d)
    while at < end:
        a += share[np.uint32(columns[at])]
        at += one
    return a


@inline
def _sweep(equations: Equations, size: int, scale: float) -> tuple[float, float, float, float]:
    """Update every row once.

    Give a bound on the residual, the score that arrives, the score that leaks, and how many more
    steps like this one there are to go, judging by how much it slowed.
    """
    (ends, columns, weights), inflow, gain, leak, lag, share, steps = equations
    residual = score = leaked = along = squares = 0.0
    for row in range(np.uint64(size)):
        start, end = np.uint64(ends[row]), np.uint64(ends[row + np.uint64(1)])
        arriving = scale * inflow[row] + _gather(columns, weights, share, start, end)
        updated = arriving * gain[row]
        step = updated - share[row]
        slowing = steps[row] - step
        share[row], steps[row] = updated, step
        residual += abs(step) * lag[row]
        score += arriving
        leaked += updated * leak[row]
        along += slowing * step
        squares += slowing * slowing
    return residual, score, leaked, along / squares if squares > 0 else 0.0


@inline
def _leap(equations: Equations, size: int, length: float) -> float:
    """Aitken's extrapolation. Give the score that then leaks."""
    _, _, _, leak, _, share, steps = equations
    leaked = 0.0
    for row in range(size):
        share[row] = max(share[row] + length * steps[row], share[row] / 2)
        leaked += share[row] * leak[row]
    return leaked


@bare_kernel
def solve_components(
    incoming: Graph,
    components: Rows,
    vertices: Vertices,
    equations: Equations,
    tolerance: float,
    most_sweeps: int,
) -> tuple[float, int]:
    """Set the shares of these components, whose upstream is solved.

    Each is swept until its residual is within tolerance of its score. The result is the sum of
    the residuals, and the most sweeps that any took.
    """
    starts, all_members = components
    residuals, longest = 0.0, 0
    for component in range(starts.size - 1):
        members = all_members[starts[component] : starts[component + 1]]
        inflow = _set_up(incoming, members, vertices, equations)
        scale, sweeps = 1.0, 0
        while inflow > 0:
            residual, score, leaked, trend = _sweep(equations, members.size, scale)
            sweeps += 1
            if residual <= tolerance * score or sweeps == most_sweeps:
                residuals += residual / scale
                break
            # Only plain sweeps are sure to converge, so the second half is left to them.
            if sweeps % _SWEEPS_PER_LEAP == 0 and 2 * sweeps < most_sweeps:
                leaked = _leap(equations, members.size, trend)
            # In the answer, what leaks equals what flows in. Matching the inflow to the shares,
            # and undoing that at the end, saves the many sweeps that only fill the component up.
            scale = leaked / inflow
        longest = max(longest, sweeps)
        for row in range(members.size):
            vertices.share[members[row]] = equations.share[row] / scale
            vertices.row[members[row]] = OUTSIDE
    return residuals, longest
