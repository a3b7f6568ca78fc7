"""Changes that come round again, as weekends do."""

from collections.abc import Collection, Sequence
from statistics import fmean
from typing import NamedTuple

from retold.drift.forecast import HEADROOM, Band
from retold.drift.measures import LEAST_RISE, Changes

# In snapshots: a week of days, and a day of hours.
CYCLES = (7, 24)
# A change is expected once it has come in each of the last two cycles. Up to four set its band.
_LEAST_CYCLES, _MOST_CYCLES = 2, 4


class Oddity(NamedTuple):
    """A snapshot that was unlike the baseline."""

    step: int
    changes: Changes
    expected: bool


def remember(oddities: Sequence[Oddity], newest: Oddity) -> tuple[Oddity, ...]:
    horizon = newest.step - _MOST_CYCLES * max(CYCLES)
    return (*(oddity for oddity in oddities if oddity.step > horizon), newest)


def seasonal_bands(
    oddities: Sequence[Oddity], step: int, changes: Changes, breached: Collection[str]
) -> dict[str, Band] | None:
    """Bands that the breached measures keep to, if they did the same in the last cycles."""
    known = {oddity.step: oddity.changes for oddity in oddities}
    for cycle in CYCLES:
        steps = range(step - cycle, step - cycle * (_MOST_CYCLES + 1), -cycle)
        if all(earlier in known for earlier in steps[:_LEAST_CYCLES]):
            pasts = {name: [known[at][name] for at in steps if at in known] for name in breached}
            bands = {
                name: Band(fmean(past), min(HEADROOM * max(past) + LEAST_RISE[name] / 2, 1))
                for name, past in pasts.items()
            }
            if all(changes[name] <= band.limit for name, band in bands.items()):
                return bands
    return None
