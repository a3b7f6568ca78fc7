"""Inject faults into a series, and count those that are caught."""

from collections.abc import Collection
from typing import Any

import polars as pl

from retold.api.series import open_series
from retold.api.watch import make_rules
from retold.drift.reading import Reader
from retold.drift.series import read_in_turn
from retold.evaluation.drift import score_drift
from retold.runtime.arguments import checked
from retold.runtime.errors import InputError, require_range
from retold.runtime.threads import use_threads
from retold.tables.edges import EdgeColumns


@checked
def evaluate_drift(
    snapshots: Any,
    *,
    trials: int = 30,
    faulty: Collection[str] | None = None,
    every: str | None = None,
    time: str | None = None,
    date_order: str | None = None,
    quality: Any = None,
    group: str | None = None,
    undirected: bool = False,
    threads: int | None = None,
    seed: int = 0,
    **columns: Any,
) -> pl.DataFrame:
    """A row for each fault, with the share of trials in which each scheme alone and `watch` rang.

    Each fault goes into about `trials` snapshots, evenly spread. `faulty` names the snapshots that
    are known to be broken. The other options are those of `watch`.
    """
    require_range("trials", trials, 1)
    rules = make_rules(None, 3, seed)
    reader = Reader(EdgeColumns(**columns), quality, group, undirected)
    with use_threads(threads):
        entries = open_series(snapshots, reader, every, time, date_order).entries
        entries = [entry._replace(name=entry.name or str(at)) for at, entry in enumerate(entries)]
        known = None if faulty is None else set(map(str, faulty))
        if unknown := sorted((known or set()) - {entry.name for entry in entries}):
            raise InputError(f"The series has no snapshot {unknown[0]!r}. Name it as watch does.")
        return score_drift(
            (
                (str(entry.name), graph)
                for entry, graph in read_in_turn(entries, "Injecting faults")
            ),
            stride=max(len(entries) // trials, 1),
            faulty=known,
            keep_quality=quality is not None,
            rules=rules,
        )
