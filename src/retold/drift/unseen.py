"""Which snapshots of a series are new to a watch that goes on from its log."""

import re
from pathlib import Path

import polars as pl

from retold.drift.series import Entry, year_first
from retold.runtime.progress import warn
from retold.tables.content import split_suffix

_DAY = re.compile(r"(?a)(?<!\d)((?:19|20)\d\d)(?:[-_.](\d\d?)[-_.](\d\d?)|([01]\d)([0-3]\d))")


def _unpacked(name: str) -> str:
    """An old snapshot is still itself once it has been compressed."""
    return name[: len(name) - len(split_suffix(Path(name))[1])]


def _warn_of(names: list[str], why: str) -> None:
    if names:
        warn(f"{why}: {names[-1]!r}" + (f" and {len(names) - 1:,} more." if names[1:] else "."))


def _before_newest(names: list[str], newest: str) -> list[bool]:
    """Which names hold an earlier day than the newest does. None do if any lacks a day."""
    found = list(map(_DAY.search, year_first([*names, newest])))
    days = [[int(part) for part in day.groups() if part] for day in found if day]
    return [day < days[-1] for day in days[:-1]] if all(found) else [False] * len(names)


def unseen_entries(entries: list[Entry], log: pl.DataFrame) -> list[Entry]:
    names, stamps = set(log["snapshot"]), set(log["stamp"].drop_nulls())
    known, refused = set(map(_unpacked, names)), set(log[-1:].filter("alarm")["snapshot"])
    newest = log["snapshot"][-1] if log.height else ""
    older = _before_newest([entry.name or "" for entry in entries], newest)
    unseen, changed, late = [], [], []
    for entry, is_older in zip(entries, older, strict=True):
        if entry.stamp in stamps:
            continue
        rebuilt = entry is entries[-1] and entry.stamp and entry.name in refused
        if entry.may_reuse_name or rebuilt or not entry.name:
            unseen.append(entry)
        elif _unpacked(entry.name) in known:
            changed += [entry.name] if entry.stamp and entry.name in names else []
        elif is_older:
            late.append(entry.name)
        else:
            unseen.append(entry)
    _warn_of(changed, "Not read again, though changed since an earlier run")
    _warn_of(late, "Older than a snapshot already judged, so judged only without --state")
    return unseen
