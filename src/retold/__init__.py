"""See how text spreads: near copies, travelling passages, and who had them first."""

from importlib import import_module
from typing import TYPE_CHECKING

from retold.runtime import forks as _forks  # noqa: F401  (It must hear of a fork.)
from retold.runtime.errors import InputError as InputError

if TYPE_CHECKING:
    from retold.api.add import add as add
    from retold.api.compare import compare as compare
    from retold.api.dedupe import dedupe as dedupe
    from retold.api.demo import demo as demo
    from retold.api.evaluate import evaluate as evaluate
    from retold.api.explore import explore as explore
    from retold.api.neighbors import neighbors as neighbors
    from retold.api.passages import passages as passages
    from retold.api.rank import rank as rank
    from retold.api.report import report as report
    from retold.api.search import search as search
    from retold.api.study import Study as Study
    from retold.api.trace import trace as trace
    from retold.api.trends import trends as trends
    from retold.api.watch import watch as watch

__all__ = [
    "InputError",
    "Study",
    "add",
    "compare",
    "dedupe",
    "demo",
    "evaluate",
    "explore",
    "neighbors",
    "passages",
    "rank",
    "report",
    "search",
    "trace",
    "trends",
    "watch",
]


def __getattr__(name: str) -> object:
    # Importing on first use keeps `retold --help` clear of numba and Polars.
    if name == "sketches":
        return import_module("retold.sketches")
    if name not in __all__:
        raise AttributeError(f"module 'retold' has no attribute {name!r}")
    return getattr(import_module(f"retold.api.{name.lower()}"), name)


def __dir__() -> list[str]:
    return __all__
