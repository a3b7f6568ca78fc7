"""The flow between sources, period by period, with the alarms that `watch` raises on it."""

import polars as pl

from retold.web.address import Address, Answer
from retold.web.catalog import Catalog, Record, kept

# With their lengths in hours.
_PERIODS = {"1h": 1, "1d": 24, "1w": 168, "1mo": 731, "1y": 8766}
_FEWEST_OFFERED, _MOST_OFFERED = 2, 2000
_HOUR = 3600 * 10**6


@kept
def _series(catalog: Catalog, every: str | None) -> tuple[pl.DataFrame, str | None]:
    return catalog.watch(every)


@kept
def _offered(catalog: Catalog) -> list[str]:
    """The periods that the times are fine enough for, and that make a series of a useful length."""
    times = catalog.instants()
    hours = (times.max() - times.min()) / _HOUR
    return [
        name
        for name, length in _PERIODS.items()
        if length * _HOUR >= 0.9 * catalog.grain
        and _FEWEST_OFFERED <= hours / length <= _MOST_OFFERED
    ]


def _gaps(log: pl.DataFrame) -> list[int]:
    """The steps that do not begin where the one before ends."""
    if log.is_empty():
        return []
    start, end = (log[name].str.to_datetime() for name in ("start", "end"))
    return ((start - end.shift()).dt.total_seconds() > 1).arg_true().to_list()


def watch(catalog: Catalog, address: Address) -> Answer:
    log, every = _series(catalog, address.text("every").strip() or None)
    alarms = log.filter("alarm").reverse()
    data: Record = {
        "every": every,
        "periods": _offered(catalog) if every else [],
        "total": len(alarms),
        "alarms": address.page_of(alarms).to_dicts(),
        "gaps": _gaps(log),
        "series": log.to_dicts(),
    }
    return Answer(data, lambda: log)
