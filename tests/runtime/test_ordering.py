import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retold.runtime.ordering import stable_order


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 1000))))
def test_the_order_is_that_of_a_stable_sort(rows):
    columns = np.array(rows, np.int64).reshape(-1, 2).T
    assert stable_order(*columns).tolist() == sorted(range(len(rows)), key=rows.__getitem__)


def test_negative_numbers_are_refused():
    with pytest.raises(ValueError, match="negative"):
        stable_order(np.array([1, -1]))
