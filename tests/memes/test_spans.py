"""The kernels of grouping and flow, against slow and obvious twins."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retold.memes.explanation import unclaimed_shares
from retold.memes.places import find_nestings, find_places
from retold.memes.quoting import ONE_MARK, is_quoted, reply_depths
from retold.memes.spans import Spans, covered_share, cut_spans

SPAN = st.tuples(st.integers(0, 2), st.integers(0, 30), st.integers(1, 20)).map(
    lambda drawn: (drawn[0], drawn[1], drawn[1] + drawn[2])
)
SPANS = st.lists(SPAN, max_size=15)


def frame(spans, columns=("row", "start", "end")):
    return pl.DataFrame(spans, schema=dict.fromkeys(columns, pl.Int32), orient="row")


def points(row, start, end):
    return {(row, point) for point in range(start, end)}


@given(SPANS, SPANS)
def test_covered_share(spans, cover):
    covered = set().union(*(points(*span) for span in cover))
    naive = [len(points(*span) & covered) / len(points(*span)) for span in spans]
    assert covered_share(Spans.of(frame(spans)), Spans.of(frame(cover))).tolist() == naive


@given(SPANS)
def test_unclaimed_shares(spans):
    spans.sort(key=lambda span: span[0])
    taken, naive = set(), []
    for span in spans:
        naive.append(len(points(*span) - taken) / len(points(*span)))
        taken |= points(*span)
    assert unclaimed_shares(frame(spans, ("a", "a_start", "a_end"))).tolist() == naive


@given(st.lists(st.tuples(SPAN, SPAN), max_size=12))
def test_a_span_joins_the_first_leader_that_it_nearly_coincides_with(pairs):
    ends = [span for pair in pairs for span in pair]
    naive = []
    for position, span in enumerate(ends):
        alike = (
            leader
            for leader in sorted(set(naive))
            if len(points(*span) & points(*ends[leader]))
            >= 0.6 * max(len(points(*span)), len(points(*ends[leader])))
        )
        naive.append(next(alike, position))
    links = frame([a + b for a, b in pairs], ("a", "a_start", "a_end", "b", "b_start", "b_end"))
    places = find_places(links.with_columns(words=8, score=1.0))
    found = places.table[np.column_stack([places.a, places.b]).ravel()]
    assert found["founder"].to_list() == naive
    for *span, founder in places.table["row", "start", "end", "founder"].rows():
        members = [end for end, leader in zip(ends, naive, strict=True) if leader == founder]
        assert members.count(tuple(span)) == max(map(members.count, members))


@given(SPANS)
def test_nestings(spans):
    spans.sort()
    sets = [points(*span) for span in spans]
    naive = {
        (inner, outer)
        for inner, short in enumerate(sets)
        for outer, long in enumerate(sets)
        if (len(short), outer) < (len(long), inner) and len(short & long) >= 0.7 * len(short)
    }
    assert set(find_nestings(frame(spans)).rows()) == naive


@pytest.mark.parametrize(
    ("before", "quoted"),
    [
        ("", False),
        ("It rained. ", False),
        ('She called it "a shame". ', False),
        ("She called it “a shame”. ", False),
        ("He said no. ", False),
        ("It was the players' choice. ", False),
        ("> old\nnew ", False),
        ('"', True),
        ('Café 🙂 owners wrote "Well, ', True),
        ("“It rained. ", True),
        ("Er meinte „", True),
        ("他说「", True),
        ("The mayor said ", True),
        ("The mayor said that ", True),
        ("According to the mayor, ", True),
        ("RT @mayor: ", True),
        ('<p class="a b">' * 20, False),
        ("x" + "and so on " * 23 + "a -> then ", False),
        ("Ada:\n> > it rained and ", True),
    ],
)
def test_quoted(before, quoted):
    span = frame([(0, len(before), len(before) + 4)])
    assert is_quoted(pl.Series([before + "stay home"]), span).to_list() == [quoted]


@pytest.mark.parametrize(
    ("text", "after", "quoted"),
    [
        ("Stay at home tonight", ", the mayor said.", True),
        ("Stay at home tonight", ". The mayor said no.", False),
        ("Er sagte: „Bleibt heute, bitte, zu Hause", "“", True),
        ("市长表示：“港口大桥将继续关闭，直到工程师完成检查", "”", True),
        ('The so-called "bridge" will stay shut', ".", False),
    ],
)
def test_a_cue_may_stand_within_a_span_or_after_it(text, after, quoted):
    assert is_quoted(pl.Series([text + after]), frame([(0, 0, len(text))])).to_list() == [quoted]


@pytest.mark.parametrize(
    ("margin", "depth"), [("", 0), ("> ", 1), (">> ", 2), ("|> ", 1), (": > ", 2), ("AB> ", 1)]
)
def test_reply_depth(margin, depth):
    text = f"> first é\n{margin}a line of x > y\n>>> last"
    spans = frame([(0, 0, 2), (2, text.index("a line"), text.index("y")), (1, 2, 4)])
    depths = reply_depths(pl.Series(["no marks", "> one", text]), spans) / ONE_MARK
    assert depths.tolist() == [0, depth, 1]


def test_a_span_over_two_depths_has_their_mean():
    assert reply_depths(pl.Series([">> one\n> three"]), frame([(0, 0, 14)])) == [1.5 * ONE_MARK]


@pytest.mark.parametrize("mark", "|:;}]")
def test_an_unusual_mark_counts_if_it_opens_two_lines_in_a_row(mark):
    texts = pl.Series([f"a\n{mark}one\n{mark}two", f"a\n{mark}one\ntwo"])
    assert reply_depths(texts, frame([(0, 3, 6), (1, 3, 6)])).tolist() == [ONE_MARK, 0]


def test_cut_spans_near_and_far():
    texts = ["é🙂 short", "".join(f"{number}é " for number in range(9000))]
    spans = [(1, 45_000, 45_020), (0, 1, 4), (1, 3, 9), (1, 30_000, 99_999), (0, 2, 2)]
    naive = [texts[row][start:end] for row, start, end in spans]
    assert cut_spans(pl.Series(texts), frame(spans)).to_list() == naive
