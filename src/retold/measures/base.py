"""What every method may assume of a measure."""

from abc import ABC, abstractmethod

from retold.runtime.arrays import Floats, Ids


class Measure(ABC):
    """A similarity from 0 to 1 between the rows of one list of strings."""

    symmetric = True

    @abstractmethod
    def score(self, a: Ids, b: Ids) -> Floats:
        """Score each pair (a[i], b[i]) exactly. Runs of equal a are quickest. Thread-safe."""
