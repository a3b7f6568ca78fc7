from math import log2

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retold import InputError
from retold.evaluation.alignment import score_alignments

COLUMNS = ["a", "a_start", "a_end", "b", "b_start", "b_end"]
SIDES = [
    st.tuples(st.sampled_from(ids), st.integers(0, 20), st.integers(1, 15)).map(
        lambda side: (side[0], side[1], side[1] + side[2])
    )
    for ids in ("pz", "st")
]
PASSAGES = st.sets(st.tuples(*SIDES).map(lambda sides: sides[0] + sides[1]), min_size=1)


def table(rows):
    return pl.DataFrame(list(rows), COLUMNS, orient="row")


def naive(found, gold):
    def sides(passage):
        return [
            {(name, at) for at in range(start, end)}
            for name, start, end in (passage[:3], passage[3:])
        ]

    def overlaps(passage, others):
        both = (
            [x & y for x, y in zip(sides(passage), sides(other), strict=True)] for other in others
        )
        return [a | b for a, b in both if a and b]

    def covered(own, others):
        shares = (len(set().union(*overlaps(p, others))) / sum(map(len, sides(p))) for p in own)
        return sum(shares) / len(own)

    counts = [count for case in gold if (count := len(overlaps(case, found)))]
    if not counts:
        return 0, 0, 0, 1
    precision, recall, granularity = (
        covered(found, gold),
        covered(gold, found),
        sum(counts) / len(counts),
    )
    return 2 / (1 / precision + 1 / recall) / log2(1 + granularity), precision, recall, granularity


@given(PASSAGES, PASSAGES)
def test_scores_match_sets_of_characters(found, gold):
    assert score_alignments(table(found), table(gold))[:4] == pytest.approx(naive(found, gold))


def test_a_case_found_in_two_halves_is_penalised():
    halves = table([("x", 0, 5, "y", 0, 5), ("x", 5, 10, "y", 5, 10)])
    scores = score_alignments(halves, table([("x", 0, 10, "y", 0, 10)]))
    assert scores == pytest.approx((1 / log2(3), 1, 1, 2, 2, 1))


def test_sides_types_and_nested_cases_do_not_matter():
    case = {"a_start": 3, "a_end": 9, "b_start": 0, "b_end": 6}
    gold = pl.DataFrame({"a": [1, 1], "b": [2, 3], "cases": [[case], []]})
    assert score_alignments(table([("2", "0", "6", "1", "3", "9")]), gold).plagdet == 1


def test_empty_tables():
    some, none = (
        table([("x", 0, 5, "y", 0, 5)]),
        pl.DataFrame({"a": ["x"], "b": ["y"], "cases": [[]]}),
    )
    assert score_alignments(some, none).plagdet == score_alignments(some.clear(), some).plagdet == 0
    assert score_alignments(some.clear(), none).plagdet == 1


@pytest.mark.parametrize(
    ("gold", "message"),
    [
        (pl.DataFrame({"a": [1], "b": [2]}), "lack a_start"),
        (table([("x", 5, 2, "y", 0, 5)]), "start before its end"),
        (table([("x", "one", "2", "y", 0, 5)]), "whole numbers"),
    ],
)
def test_bad_gold_is_named(gold, message):
    with pytest.raises(InputError, match=message):
        score_alignments(table([("x", 0, 5, "y", 0, 5)]), gold)
