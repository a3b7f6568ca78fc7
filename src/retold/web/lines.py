"""A series and its band, as paths in a square of 100 by 100."""

from collections.abc import Sequence
from typing import NamedTuple

type Values = Sequence[float | None]


class Drawn(NamedTuple):
    line: str
    band: str
    points: list[tuple[float, float | None]]
    # The steps whose value is outside the band.
    outside: set[int]
    # For the top, the middle and the bottom.
    labels: list[str]


def round_up(most: int) -> int:
    """A round top for an axis, whose half is whole too."""
    unit: int = 2 * 10 ** max(len(str(most)) - (2 if str(most) < "3" else 1), 0)
    return max(-(-most // unit), 1) * unit


def trace_line(values: Values, limits: Values, counted: bool, similarity: bool) -> Drawn:
    """Values are counts, similarities that pass above their limits, or shares that pass below."""
    most = max(filter(None, [*values, *limits]), default=0)
    top = round_up(int(most)) if counted else min(round_up(int(100 * most) + 1), 100) / 100
    top = 1 if similarity else top
    width = 100 / len(values)

    def height(value: float) -> float:
        return round(100 - 100 * value / top, 1)

    points = [
        (round((at + 0.5) * width, 2), None if value is None else height(value))
        for at, value in enumerate(values)
    ]
    line = " ".join(f"{x},{y}" for x, y in points if y is not None)
    limited = [(at, limit) for at, limit in enumerate(limits) if limit is not None]
    edge, sign = (0, -1) if similarity else (100, 1)
    shown = "{:,.0f}" if counted else "{:g}" if similarity else "{:.0%}"
    return Drawn(
        line and f"M{line}",
        "".join(
            f"M{at * width:.2f},{edge}V{height(limit)}H{(at + 1) * width:.2f}V{edge}"
            for at, limit in limited
        ),
        points,
        {at for at, limit in limited if sign * (values[at] or 0) > sign * limit},
        [shown.format(top * share) for share in (1, 0.5, 0)],
    )
