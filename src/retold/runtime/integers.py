"""Conversions for kernels, where `int()` leaves an integer as narrow or unsigned as it was."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

signed = cast("Callable[[Any], int]", np.int64)
