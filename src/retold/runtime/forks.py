"""Polars' threads do not survive a fork, and it would wait for them for ever."""

import os
import sys
from functools import cache
from threading import Thread

from retold.runtime.errors import InputError

_PATIENCE = 5.0
_inherited_polars = False


def _note_fork() -> None:
    global _inherited_polars
    _inherited_polars = "polars" in sys.modules
    _polars_answers.cache_clear()


@cache
def _polars_answers() -> bool:
    import polars as pl

    # Polars does not tell whether it had started its threads, so they are given a trifle to do.
    trial = Thread(target=lambda: pl.select(pl.repeat(0, 2).sort()), daemon=True)
    trial.start()
    trial.join(_PATIENCE)
    return not trial.is_alive()


def require_working_threads() -> None:
    if _inherited_polars and not _polars_answers():
        raise InputError(
            "This process was forked after its parent had used Polars, whose threads a fork "
            "loses. Start it with 'forkserver' or 'spawn', or fork before the first job."
        )


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)
