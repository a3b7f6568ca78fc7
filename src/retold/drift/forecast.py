"""How much change to expect, and how much is too much, from past steps alone.

A change c is handled as the rate -log(1 - c), which adds up over steps and has no ceiling.
"""

import math
from collections.abc import Sequence
from statistics import fmean, median
from typing import NamedTuple

from retold.drift.measures import LEAST_RISE, Changes, count_items
from retold.drift.pair import Pair

WINDOW = 30
_DEVIATIONS = 4
_MAD_TO_DEVIATION = 1.4826
# The spread of log rates that is assumed after one step. It fades as steps accumulate.
_FIRST_SPREAD, _FADING = 0.5, 0.7
HEADROOM = 1.25
_WIDEST, _STEPS_TO_TRUST = 7, 10
_NEARLY_ALL = 0.999
# Keeps the logarithm of a change of nothing finite, and near that of a negligible one.
_NEGLIGIBLE = 0.002
# Among similar vertices, some edges move to the next one by chance.
_FEW = {"edges_shifted": 10}
_MIRRORS = {"vertices_lost": "vertices_gained", "edges_cut": "edges_added"}


class Band(NamedTuple):
    expected: float
    limit: float


def _rate(change: float) -> float:
    return -math.log(max(1 - change, 1e-6))


def band(past: Sequence[float], age: int, items: float, least_rise: float, few: int = 2) -> Band:
    """The change allowed `age` steps after a snapshot, in a share of so many items."""
    logs = [math.log(_rate(change) + _NEGLIGIBLE) for change in past]
    centre = median(logs)
    spread = _MAD_TO_DEVIATION * median(abs(value - centre) for value in logs)
    spread = max(spread * (1 + 3 / len(logs)), _FIRST_SPREAD / len(logs) ** _FADING)
    usual = max(math.exp(centre) - _NEGLIGIBLE, 0)
    margin = math.exp(centre) * math.expm1(_DEVIATIONS * spread)
    if len(past) >= _STEPS_TO_TRUST:  # Steps near zero inflate a spread of logarithms.
        margin = min(margin, _WIDEST * math.exp(centre))
    if len(past) > 4:  # What has passed twice is no surprise, however far from the median.
        margin = max(margin, HEADROOM * _rate(sorted(past)[-2]) - usual)
    # Drift adds up with each step, and noise with the root of their number.
    allowed = usual * age + max(margin * math.sqrt(age), _rate(least_rise))
    expected = -math.expm1(-usual * age)
    # In a small graph, a few items more or less are chance.
    odds = max(expected, fmean(past))
    chance = _DEVIATIONS * math.sqrt(odds * (1 - odds) / items) + few / items
    limit = max(-math.expm1(-allowed), expected + chance)
    return Band(expected, limit if limit < _NEARLY_ALL else 1.0)


def forecast(history: Sequence[Changes], pair: Pair, changes: Changes, age: int) -> dict[str, Band]:
    """With no history, all that is known is that a healthy graph gains about what it loses."""
    if history:
        pasts = {name: [step[name] for step in history] for name in LEAST_RISE}
    else:
        pasts = {name: [changes[mirror]] for name, mirror in _MIRRORS.items()}
    bands = {
        name: band(past, age, count_items(pair, name), LEAST_RISE[name], _FEW.get(name, 2))
        for name, past in pasts.items()
    }
    if history and pair.hole.by_chance:
        expected, limit = bands["region_lost"]
        bands["region_lost"] = Band(expected, max(limit, changes["region_lost"]))
    return bands
