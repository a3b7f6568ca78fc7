"""Two snapshots by all five schemes, with a word on what changed."""

import polars as pl

from retold.drift.measures import structural_changes
from retold.drift.pair import Pair
from retold.drift.reasons import explain
from retold.drift.schemes import SCHEMES
from retold.drift.snapshot import Snapshot
from retold.runtime.progress import note, warn
from retold.runtime.threads import run_tasks


def compare_snapshots(old: Snapshot, new: Snapshot, seed: int) -> pl.DataFrame:
    pair = Pair(old, new)
    for age, snapshot in (("old", pair.old), ("new", pair.new)):
        say = note if snapshot.edges else warn
        say(f"The {age} graph has {snapshot.size:,} vertices and {snapshot.edges:,} edges.")
    values = run_tasks(lambda scheme: scheme(pair, seed), list(SCHEMES.values()))
    note(explain(pair, structural_changes(pair)).text)
    similarity, exact = zip(*values, strict=True)
    return pl.DataFrame({"scheme": list(SCHEMES), "similarity": similarity, "exact": exact})
