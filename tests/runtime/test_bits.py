import numba
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from retold.runtime.bits import mix, popcount, trailing_zeros


@numba.njit
def probe(word):
    return popcount(word), trailing_zeros(word), mix(word)


@given(st.integers(1, 2**64 - 1))
def test_bit_counts_match_python(word):
    assert probe(np.uint64(word))[:2] == (word.bit_count(), (word & -word).bit_length() - 1)


def test_mix_gives_the_first_output_of_splitmix64():
    assert probe(np.uint64(0x9E3779B97F4A7C15))[2] == 0xE220A8397B1DCDAF
