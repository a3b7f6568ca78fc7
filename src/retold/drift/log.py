"""The record of a watch: a row for each snapshot."""

from typing import Any

import polars as pl

from retold.drift.measures import MEASURES, as_shown
from retold.drift.snapshot import Snapshot
from retold.drift.watcher import Verdict

SHOWN = {
    "snapshot": pl.String,
    "alarm": pl.Boolean,
    "reason": pl.String,
    **dict.fromkeys(MEASURES[:5], pl.Float64),
    "kind": pl.String,
    "against": pl.String,
    "vertices": pl.Int64,
    "edges": pl.Int64,
    **dict.fromkeys(MEASURES[5:], pl.Float64),
}
SCHEMA = pl.Schema(
    {
        **SHOWN,
        **{f"{name}_{part}": pl.Float64 for name in MEASURES for part in ("expected", "limit")},
        "stamp": pl.String,
    }
)


def log_row(name: str, snapshot: Snapshot, verdict: Verdict) -> dict[str, Any]:
    reason, found = verdict
    row: dict[str, Any] = {"snapshot": name, "alarm": reason is not None}
    row |= {"vertices": snapshot.size, "edges": snapshot.edges}
    if reason:
        row |= {"kind": reason.kind, "reason": reason.text}
    if found:
        row["against"] = found.against.name
        row |= {measure: as_shown(measure, change) for measure, change in found.changes.items()}
        for measure, band in found.bands.items():
            row |= {f"{measure}_{part}": as_shown(measure, x) for part, x in band._asdict().items()}
    return row
