"""Judge each snapshot of a series against the last healthy one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import NamedTuple

from retold.drift.forecast import WINDOW, Band, forecast
from retold.drift.measures import Changes, as_shown, measure_changes
from retold.drift.pair import Pair
from retold.drift.reasons import OF_A_GRAPH, Reason, Terms, explain
from retold.drift.seasons import Oddity, remember, seasonal_bands
from retold.drift.snapshot import Snapshot

# A replaced baseline is remembered for so many steps. Of several, the oldest and the two newest.
_REMEMBERED_STEPS = 100
# A series always changes if it has done so at each step of its history, and at least this often.
_STEPS_TO_CALL_STALE = 3
# A fault is still there if this much of it is.
_STILL = 3 / 4
# A return has this much in common with the old baseline, or about as much as a healthy step has.
_LEAST_OVERLAP = 1 / 2


@dataclass(frozen=True)
class Rules:
    # A change is the new normal with this many snapshots in a row that show it.
    settle: int = 3
    # Fixed limits, as shown. If there are any, they stand in for all the forecast ones.
    thresholds: Mapping[str, float] = field(default_factory=dict)
    seed: int = 0
    terms: Terms = OF_A_GRAPH


class Kept(NamedTuple):
    name: str
    step: int
    snapshot: Snapshot


class Incident(NamedTuple):
    """A run of alarms."""

    latest: Kept
    alarms: int
    # How many of the latest snapshots resemble each other.
    alike: int
    # The measure that rose furthest, and by how much.
    measure: str
    excess: float


@dataclass(frozen=True)
class Memory:
    """All that a watch needs of the past."""

    steps: int = 0
    baseline: Kept | None = None
    incident: Incident | None = None
    # Baselines that a lasting change replaced, oldest first. The graph may yet return to one.
    former: tuple[Kept, ...] = ()
    history: tuple[Changes, ...] = ()
    oddities: tuple[Oddity, ...] = ()


class Comparison(NamedTuple):
    against: Kept
    age: int
    pair: Pair
    changes: Changes
    bands: dict[str, Band]
    # Each change less its forecast.
    excess: Changes
    breached: list[str]


class Verdict(NamedTuple):
    reason: Reason | None
    comparison: Comparison | None


def _compare(against: Kept, now: Kept, memory: Memory, rules: Rules) -> Comparison:
    pair, age = Pair(against.snapshot, now.snapshot), now.step - against.step
    changes = measure_changes(pair, rules.seed)
    bands = forecast(memory.history, pair, changes, age)
    expected = dict.fromkeys(changes, 0.0) | {name: band.expected for name, band in bands.items()}
    if rules.thresholds:
        limits = rules.thresholds.items()
        bands = {name: Band(expected[name], as_shown(name, limit)) for name, limit in limits}
    excess = {name: change - expected[name] for name, change in changes.items()}
    breached = [name for name, band in bands.items() if changes[name] > band.limit]
    return Comparison(against, age, pair, changes, bands, excess, breached)


def _learn(memory: Memory, step: Comparison) -> Memory:
    if step.age > 1:
        return memory
    return replace(memory, history=(*memory.history, step.changes)[-WINDOW:])


def _accept(memory: Memory, now: Kept, step: Comparison) -> tuple[Verdict, Memory]:
    return Verdict(None, step), replace(_learn(memory, step), baseline=now, incident=None)


def _retire(memory: Memory, baseline: Kept) -> Memory:
    return replace(memory, former=(*memory.former[:1], *memory.former[1:][-1:], baseline))


def _is_stale(memory: Memory, previous: Kept, now: Kept) -> bool:
    if len(memory.history) < _STEPS_TO_CALL_STALE or not now.snapshot.same_as(previous.snapshot):
        return False
    items = 2 * (now.snapshot.size + now.snapshot.edges)
    counts = [round(step["veo"] * items) for step in memory.history if not step["weight_changed"]]
    # Where some steps change only one edge, chance will make one that changes none.
    may_rest = bool(counts) and min(counts) <= 1 < max(counts)
    return not may_rest and all(any(step.values()) for step in memory.history)


def _persists(memory: Memory, now: Kept, found: Comparison, rules: Rules) -> bool:
    """Bands widen as the baseline ages, which must not let the same fault through."""
    if (incident := memory.incident) is None or rules.thresholds:
        return False
    if found.excess[incident.measure] > incident.excess * _STILL:
        return True
    # In a series that is noisy but does not drift, the forecast soon outgrows any fault.
    before = memory.oddities[-1].changes if memory.oddities else None
    return (
        before is not None
        and found.changes[incident.measure] > before[incident.measure] * _STILL
        and _compare(incident.latest, now, memory, rules).changes["veo"]
        < found.changes["veo"] * _STILL
    )


def _note_oddity(
    memory: Memory, now: Kept, found: Comparison, rules: Rules
) -> tuple[dict[str, Band] | None, Memory]:
    """Give the bands of the season, if it explains the change."""
    bands = None
    if not rules.thresholds:
        bands = seasonal_bands(memory.oddities, now.step, found.changes, found.breached)
    if bands is None and found.breached and memory.oddities and memory.oddities[-1].expected:
        memory = replace(memory, incident=None)  # A weekend that goes on rings before it settles.
    oddity = Oddity(now.step, found.changes, bands is not None)
    return bands, replace(memory, oddities=remember(memory.oddities, oddity))


def _is_return(back: Comparison, found: Comparison) -> bool:
    """An old baseline's bands let anything through, so the likeness must be real too."""
    one_step = fmean(found.bands["veo"]) if "veo" in found.bands else 1
    worst = max(found.breached, key=found.excess.__getitem__, default="vs")
    return (
        not back.breached
        and back.changes[worst] < found.changes[worst] * _STILL
        and back.changes["veo"] <= max(one_step, 1 - _LEAST_OVERLAP)
        and (worst == "weight_changed" or back.changes["vs"] < found.changes["vs"])
    )


def _judge_unusual(
    memory: Memory, now: Kept, found: Comparison, rules: Rules
) -> tuple[Verdict, Memory]:
    expected, memory = _note_oddity(memory, now, found, rules)
    for position, former in enumerate(() if expected else memory.former):
        if _is_return(back := _compare(former, now, memory, rules), found):
            return _accept(replace(memory, former=memory.former[:position]), now, back)

    alarms, alike, step = 1, 1, found
    if incident := memory.incident:
        step = _compare(incident.latest, now, memory, rules)
        alarms, alike = incident.alarms + 1, 1 if step.breached else incident.alike + 1
    if alike >= rules.settle:
        return _accept(_retire(memory, found.against), now, step)
    if alarms > rules.settle:  # The series itself may have become livelier.
        memory = _learn(memory, step)

    if incident and not found.breached:
        incident = incident._replace(latest=now, alarms=alarms, alike=alike)
    else:
        worst = max(found.breached, key=found.excess.__getitem__)
        incident = Incident(now, alarms, alike, worst, found.excess[worst])
    memory = replace(memory, incident=incident)
    if expected is not None:
        return Verdict(None, found._replace(bands=found.bands | expected)), memory
    reason = explain(found.pair, found.excess, found.breached or [incident.measure], rules.terms)
    return Verdict(reason, found), memory


def judge(memory: Memory, name: str, snapshot: Snapshot, rules: Rules) -> tuple[Verdict, Memory]:
    """The verdict on the next snapshot, and the memory after it."""
    now = Kept(name, memory.steps, snapshot)
    former = tuple(kept for kept in memory.former if now.step - kept.step <= _REMEMBERED_STEPS)
    memory = replace(memory, steps=memory.steps + 1, former=former)
    found = memory.baseline and _compare(memory.baseline, now, memory, rules)
    if not snapshot.edges:
        return Verdict(Reason("empty", "The snapshot is empty: it has no edges."), found), memory
    if found is None:
        return Verdict(None, None), replace(memory, baseline=now)
    previous = memory.incident.latest if memory.incident else found.against
    if _is_stale(memory, previous, now):
        text = f"The snapshot is stale: unchanged since {previous.name}, where all others changed."
        return Verdict(Reason("stale", text), found), memory
    if found.breached or _persists(memory, now, found, rules):
        return _judge_unusual(memory, now, found, rules)
    if (incident := memory.incident) and found.changes[incident.measure] > incident.excess / 2:
        memory = _retire(memory, found.against)  # The fault may only have slipped through.
    return _accept(memory, now, found)
