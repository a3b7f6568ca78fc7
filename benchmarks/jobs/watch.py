"""Real and injected faults in a series: a folder of snapshots, or a tar archive of one."""

import tarfile
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import retold
from benchmarks.harness import Contender, Trial
from retold.api.evaluate_drift import evaluate_drift
from retold.drift.reading import Reader
from retold.drift.series import list_series


def unpack(path, scratch):
    if path.is_dir():
        return path
    with tarfile.open(path) as archive:
        archive.extractall(scratch.name, filter="data")
    return next(file for file in Path(scratch.name).rglob("*") if file.is_file()).parent


def is_faulty(vertices):
    """Under 85% of the usual size, which is the 90th percentile of the last 41."""
    usual = [np.percentile(vertices[max(at - 40, 0) : at + 1], 90) for at in range(len(vertices))]
    return np.array(vertices) < 0.85 * np.array(usual)


def real_faults(result):
    alarms, faulty = result.table["alarm"].to_numpy(), is_faulty(result.table["vertices"].to_list())
    starts = faulty & ~np.append(False, faulty[:-1])
    return (
        f"alarms at {alarms[starts].sum()} of {starts.sum()} starts of a real fault, "
        f"and on {alarms[~faulty].sum()} of {(~faulty).sum()} healthy snapshots"
    )


def injected_faults(table):
    with pl.Config(tbl_formatting="MARKDOWN", tbl_rows=-1, tbl_cols=-1, float_precision=3):
        print(table, end="\n\n", flush=True)
    serious = table.filter(pl.col("fault").is_in(["region", "high", "skip"]))
    caught = serious["alarm"] * serious["trials"]
    harmless = table.filter(fault="low", size=0.035)["alarm"].item()
    return (
        f"caught {caught.sum() / serious['trials'].sum():.1%} of {serious['trials'].sum()} faults, "
        f"{(caught * serious['right_reason']).sum() / caught.sum():.1%} with the right reason; "
        f"rang for {harmless:.1%} of harmless removals"
    )


def contenders(path: Path) -> list[Contender]:
    # Each run holds on to its scratch folder, which goes when nothing does.
    def watching(threads):
        scratch = tempfile.TemporaryDirectory()
        folder = unpack(path, scratch)
        retold.watch([[(1, 2), (2, 3)], [(1, 2), (1, 2)]])
        return Trial(lambda keep=scratch: retold.watch(folder, threads=threads), real_faults)

    def injecting(threads):
        scratch = tempfile.TemporaryDirectory()
        folder = unpack(path, scratch)
        series = list_series(folder, Reader())
        marks = is_faulty([entry.read().size for entry in series])
        faulty = [entry.name for entry, mark in zip(series, marks, strict=True) if mark]
        options = {"trials": 60, "faulty": faulty, "threads": threads}
        return Trial(lambda keep=scratch: evaluate_drift(folder, **options), injected_faults)

    return [
        Contender("real faults", "retold watch", watching),
        Contender("injected faults", "retold evaluate drift", injecting),
    ]
