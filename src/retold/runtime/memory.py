"""Refuse a job that cannot fit in memory, before the system kills it without a word."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from retold.runtime.errors import InputError

_OWN_GROUPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")
# Less than retold takes to start.
_SURELY_THERE = 10**8


def _group_limits() -> Iterator[int]:
    """A container's limit may be set on the process's control group, or on any above it."""
    with suppress(OSError):
        for line in _OWN_GROUPS.read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            group = Path(name.lstrip("/"))
            for each in (group, *group.parents):
                with suppress(OSError, ValueError):  # The file may be absent, or say "max".
                    if not controllers:
                        yield int((_GROUPS / each / "memory.max").read_text())
                    elif controllers == "memory":
                        yield int((_GROUPS / "memory" / each / "memory.limit_in_bytes").read_text())


def memory_limit() -> float:
    """The most bytes that this process could have, if all others made way."""
    if stated := os.environ.get("RETOLD_MEMORY_GB"):
        with suppress(ValueError):
            return float(stated) * 1e9
        raise InputError(f"RETOLD_MEMORY_GB must be a number, such as 16, not {stated!r}.")
    import psutil

    return float(
        min([psutil.virtual_memory().total, *_group_limits()]) + psutil.swap_memory().total
    )


def fits(needed: float) -> bool:
    return needed <= _SURELY_THERE or needed <= memory_limit()


def require_memory(needed: float, job: str, way_out: str) -> None:
    """`needed` is a floor, in bytes, so that no job which would fit is refused."""
    if not fits(needed):
        raise InputError(
            f"{job} needs at least {needed / 1e9:,.1f} GB of memory, and there is "
            f"{memory_limit() / 1e9:,.1f} GB. {way_out}"
        )
