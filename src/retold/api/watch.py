"""Watch a series of snapshots for one that is broken."""

import os
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from retold.api.series import open_series
from retold.drift.log import SCHEMA, SHOWN, log_row
from retold.drift.measures import MEASURES
from retold.drift.reading import Reader
from retold.drift.series import is_path, read_in_turn
from retold.drift.state import load_state, locked, save_state
from retold.drift.unseen import unseen_entries
from retold.drift.watcher import Rules, judge
from retold.runtime.arguments import checked
from retold.runtime.errors import InputError, require_choice, require_range
from retold.runtime.threads import use_threads
from retold.tables.edges import EdgeColumns
from retold.tables.folders import is_study


@dataclass(frozen=True, repr=False)
class Watch:
    # A row for each snapshot that this call judged.
    table: pl.DataFrame
    # The same for earlier runs with this state too, and each measure's forecast and limit.
    log: pl.DataFrame
    # The period, if the snapshots were cut from one list of edges.
    every: str | None

    def __repr__(self) -> str:
        return f"Watch(alarm={self.alarm}, table=\n{self.table})"

    @property
    def alarm(self) -> bool:
        """Whether the newest snapshot raised one."""
        return bool(self.log["alarm"][-1])

    def chart(self) -> Any:
        """The series with its bands and alarms, as an Altair chart."""
        from retold.drift.chart import draw

        return draw(self.log)

    def svg(self) -> str:
        from retold.drift.chart import as_svg

        return as_svg(self.log)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the chart and the alarms as one HTML page."""
        from retold.drift.report import write_report

        write_report(self.log, Path(path))


def make_rules(threshold: float | Mapping[str, float] | None, settle: int, seed: int) -> Rules:
    require_range("settle", settle, 2)
    require_range("seed", seed, 0, 2**63 - 1)
    if not isinstance(threshold, Mapping):
        threshold = {} if threshold is None else {"ss": threshold}
    for name, limit in threshold.items():
        require_choice("measure", name, MEASURES)
        require_range("threshold", limit, 0, 1)
    return Rules(settle, threshold, seed)


@checked
def watch(
    snapshots: Any,
    *,
    state: str | os.PathLike[str] | None = None,
    every: str | None = None,
    threshold: float | Mapping[str, float] | None = None,
    settle: int = 3,
    quality: Any = None,
    group: str | None = None,
    undirected: bool = False,
    source: str | None = None,
    target: str | None = None,
    weight: str | None = None,
    time: str | None = None,
    date_order: str | None = None,
    header: bool | None = None,
    where: str | None = None,
    on_result: Callable[[Watch], object] | None = None,
    threads: int | None = None,
    seed: int = 0,
) -> Watch:
    """Judge each snapshot of a series against the last healthy one, and say what broke.

    The series is a list of graphs as `compare` takes them, a mapping from names to graphs, a
    folder, a study, or one edge list with a time column and a period such as `every="1d"`.
    `threshold` replaces the forecast limits with a fixed one for ss, or with a mapping from
    measure to limit. A change that `settle` snapshots in a row show is the new normal. With the
    folder `state`, a call goes on from the last one and reads only snapshots that are new.
    `on_result` gets the result before the state moves on, so that a failure loses no alarm.
    """
    rules = make_rules(threshold, settle, seed)
    reader = Reader(EdgeColumns(source, target, weight, where, header), quality, group, undirected)
    folder = None if state is None else Path(state)
    for given in snapshots if isinstance(snapshots, list | tuple) else [snapshots]:
        same = folder and is_path(given) and Path(given).resolve() == folder.resolve()
        if same and not is_study(Path(given)):
            raise InputError(f"The state would be among the snapshots in {given}. Name another.")
    with use_threads(threads):
        entries, every, terms = open_series(snapshots, reader, every, time, date_order)
        rules = replace(rules, terms=terms)
        options = {"every": every, "group": group, "undirected": undirected}
        options |= {"weighted": weight != "", "pagerank": quality is None}
        with nullcontext() if folder is None else locked(folder):
            memory, log = load_state(folder, options)
            rows = []
            for entry, snapshot in read_in_turn(unseen_entries(entries, log), "Watching"):
                name = entry.name or str(memory.steps)
                verdict, memory = judge(memory, name, snapshot, rules)
                rows.append(log_row(name, snapshot, verdict) | {"stamp": entry.stamp})
            judged = pl.DataFrame(rows, SCHEMA)
            log = pl.concat([log, judged])
            result = Watch(judged.select(*SHOWN), log.drop("stamp"), every)
            if on_result:
                on_result(result)
            if folder is not None and rows:
                save_state(folder, memory, log, options)
    return result
