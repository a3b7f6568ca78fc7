import json

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retold.tables.header import Layout
from retold.tables.records import read_json
from retold.tables.survey import MAX_NESTING, survey_json

texts = st.text('[]{}",:\\\na', max_size=80)
keys = st.sampled_from(["a", "b", 'c"[:'])
scalars = texts | st.sampled_from([None, True, 1, -1, 1.5, 1e30, 2**63 - 1, 2**63, 2**64])
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner), max_leaves=4
)


def depth(value):
    children = list(value.values()) if isinstance(value, dict) else value
    return 1 + max(map(depth, children), default=0) if isinstance(children, list) else 0


def shapes(value, path=()):
    if isinstance(value, dict):
        inner = [shapes(child, (*path, key)) for key, child in value.items()]
    else:
        inner = [shapes(child, (*path, 0)) for child in value] if isinstance(value, list) else []
    return {(path, type(value))}.union(*inner)


@given(values, st.booleans())
def test_depth_matches_naive_twin(value, too_deep):
    padding = MAX_NESTING - depth(value) + too_deep
    content = "[" * padding + json.dumps(value) + "]" * padding
    assert survey_json(content.encode()).too_deep == too_deep


@settings(max_examples=200)
@given(st.lists(st.dictionaries(keys, values), min_size=1, max_size=12))
def test_the_examples_show_every_field_and_type(records):
    examples = survey_json("\n".join(map(json.dumps, records)).encode()).examples
    assert shapes(list(map(json.loads, examples.splitlines()))) == shapes(records)


def test_lines_alike_need_one_example():
    lines = [json.dumps({"id": at, "tags": ["a"] * (3 - at % 2)}) + "\n" for at in range(1000)]
    assert survey_json("".join(lines).encode()).examples == lines[0].encode()


@pytest.mark.parametrize("late", [2**63, 2**64, -(2**63) - 1, "x", None])
def test_a_late_type_reads_as_with_full_inference(late):
    content = "\n".join(json.dumps({"id": id}) for id in [1, 2**63 - 1, -(2**63), late]).encode()
    assert read_json(content, Layout()).equals(pl.read_ndjson(content, infer_schema_length=None))


@given(st.text('[]{}",:\\\na1', max_size=100))
def test_broken_json_does_not_break_the_survey(text):
    assert set(survey_json(text.encode()).examples.split(b"\n")) <= {
        b"",
        *text.encode().split(b"\n"),
    }
