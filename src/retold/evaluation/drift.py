"""How often each scheme, and `watch` as a whole, catches each injected fault."""

from collections.abc import Collection, Iterable
from functools import partial

import numpy as np
import polars as pl

from retold.drift.forecast import band
from retold.drift.schemes import SCHEMES
from retold.drift.snapshot import Snapshot
from retold.drift.watcher import Memory, Rules, Verdict, judge
from retold.evaluation.faults import FAULTS, Fault, inject
from retold.runtime.errors import InputError
from retold.runtime.threads import run_tasks

# Faults go in once the forecast has this many steps behind it.
LEAD_IN = 5
_RIGHT_KIND = {
    "region": "region",
    "high": "important",
    "middle": "lost",
    "low": "lost",
    "skip": "rewired",
}


def _outcome(memory: Memory, verdict: Verdict, fault: Fault | None) -> dict[str, object]:
    """A scheme alone is held to the same forecast as `watch` uses, without the least rise."""
    reason, found = verdict
    row: dict[str, object] = {"fault": fault.name if fault else "none"}
    row["size"] = float(fault.size) if fault else None
    for name in SCHEMES:
        row[name] = False
        if found and memory.history:
            past = [step[name] for step in memory.history]
            row[name] = found.changes[name] > band(past, found.age, found.pair.old.size, 0).limit
    row["alarm"] = reason is not None
    row["right_reason"] = reason.kind == _RIGHT_KIND[fault.name] if reason and fault else None
    return row


def score_drift(
    series: Iterable[tuple[str, Snapshot]],
    *,
    stride: int,
    faulty: Collection[str] | None,
    keep_quality: bool,
    rules: Rules,
) -> pl.DataFrame:
    """Watch the series, and at every stride-th healthy step also judge a copy with each fault.

    Without a list of the faulty snapshots, those that raise an alarm get no fault.
    """

    def trial(memory: Memory, snapshot: Snapshot, fault: Fault) -> dict[str, object]:
        random = np.random.default_rng([rules.seed, memory.steps, FAULTS.index(fault)])
        damaged = inject(snapshot, fault, random, keep_quality=keep_quality)
        return _outcome(memory, judge(memory, "", damaged, rules)[0], fault)

    memory, healthy, injected, eligible = Memory(), [], [], 0
    for name, snapshot in series:
        verdict, after = judge(memory, name, snapshot, rules)
        if name not in (faulty or ()):
            healthy.append(_outcome(memory, verdict, None))
            usable = snapshot.edges and (faulty is not None or verdict.reason is None)
            if usable and len(memory.history) >= LEAD_IN:
                if eligible % stride == 0:
                    injected += run_tasks(partial(trial, memory, snapshot), FAULTS)
                eligible += 1
        memory = after
    if not injected:
        raise InputError(f"The series is too short. Give at least {LEAD_IN + 2} healthy snapshots.")
    outcomes = pl.DataFrame(
        healthy + injected, schema_overrides={"size": pl.Float64, "right_reason": pl.Boolean}
    )
    return outcomes.group_by("fault", "size", maintain_order=True).agg(
        pl.len().alias("trials"), pl.col(*SCHEMES, "alarm", "right_reason").mean()
    )
