import polars as pl
import pytest

import retold
from retold import InputError

BRIDGE = "the harbour bridge will stay closed until the engineers finish their survey"
OURS = pl.DataFrame({"key": ["k"], "Company": [BRIDGE], "City": ["Paris"]})
THEIRS = pl.DataFrame({"code": ["x", "y"], "Vendor": ["Globex", BRIDGE], "Town": ["Rome", "Oslo"]})


def best_neighbor(data, **options):
    return retold.neighbors(data, k=1, **options).table["neighbor"].to_list()


def duplicate(data, **options):
    return retold.dedupe(data, **options).table["against"].to_list()


def passage_holder(data, **options):
    return retold.passages(data, **options)["b"].to_list()


pytestmark = pytest.mark.parametrize("match", [best_neighbor, duplicate, passage_holder])


def test_the_other_table_may_have_its_own_column_names(match):
    own = {"against_text": "vendor", "against_id": "code"}
    assert match(OURS, against=THEIRS, text="Company", id="key", **own) == ["y"]


def test_the_way_out_names_the_other_tables_option(match):
    with pytest.raises(InputError, match=r"--against-text.* from: code, Vendor, Town"):
        match(OURS, against=THEIRS, text="Company")
    with pytest.raises(InputError, match=r"need --against"):
        match(OURS, text="Company", against_text="Vendor")


def test_like_is_compared_with_like(match):
    theirs = THEIRS.rename({"Vendor": "name", "Town": "description"})
    assert match({"name": [BRIDGE]}, against=theirs) == [1]


def test_falling_back_to_another_column_is_a_warning(match, caplog):
    assert match(OURS, against=THEIRS.rename({"Vendor": "name"}), text="Company") == [1]
    assert "no column 'Company', so its 'name' is compared" in caplog.text
