"""The ratio that every score is."""

from typing import SupportsFloat


def share(part: SupportsFloat, whole: int) -> float | None:
    """None where there is nothing to count, since 0 and 1 would both mislead."""
    return float(part) / whole if whole else None
