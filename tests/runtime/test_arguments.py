import inspect

import numpy as np
import pytest

import retold

TEXTS = ["red fox", "red fix"]
FUNCTIONS = [name for name in retold.__all__ if name.islower()]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_option_refuses_a_value_of_another_kind(name):
    function = getattr(retold, name)
    parameters = inspect.signature(function).parameters.values()
    required = {p.name: "x" for p in parameters if p.default is p.empty and p.name != "options"}
    for option in parameters:
        if not any(table in str(option.annotation) for table in ("Any", "Source", "Inputs")):
            with pytest.raises(retold.InputError, match=f"^{option.name} must be"):
                function(**required | {option.name: object()})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 2.5}, "k must be a whole number or 'all', not 2.5."),
        ({"min_score": "0.5"}, "min_score must be a number or None, not '0.5'."),
        ({"normalize": "no"}, "normalize must be True or False, not 'no'."),
        ({"text": 0}, "text must be a string or None, not 0."),
        ({"costs": "1,1,2"}, "costs must be a list in which each value is a whole number or"),
    ],
)
def test_the_message_names_what_is_wanted(options, message):
    with pytest.raises(retold.InputError) as raised:
        retold.neighbors(TEXTS, **options)
    assert str(raised.value).startswith(message)


def test_numpy_values_and_whole_numbers_are_numbers():
    found = retold.dedupe(TEXTS, threshold=1, seed=np.int64(1), normalize=np.True_)
    assert found.table["representative"].to_list() == [0, 1]
