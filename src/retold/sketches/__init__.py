"""Small summaries of large streams, each sized by the error that you allow."""

from retold.sketches.base import Estimate
from retold.sketches.bloom import BloomFilter, CountingBloomFilter
from retold.sketches.count_min import CountMin
from retold.sketches.dgim import DGIM
from retold.sketches.distinct import FlajoletMartin, HyperLogLog
from retold.sketches.frequent import Frequent, LossyCounting, MisraGries, SpaceSaving
from retold.sketches.samples import KeySample, Reservoir
from retold.sketches.similarity import MinHash, SimHash

__all__ = [
    "DGIM",
    "BloomFilter",
    "CountMin",
    "CountingBloomFilter",
    "Estimate",
    "FlajoletMartin",
    "Frequent",
    "HyperLogLog",
    "KeySample",
    "LossyCounting",
    "MinHash",
    "MisraGries",
    "Reservoir",
    "SimHash",
    "SpaceSaving",
]
