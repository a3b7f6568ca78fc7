import polars as pl
import pytest

from retold.evaluation.flow import score_flow
from retold.evaluation.memes import score_memes

GOLD = pl.DataFrame(
    {
        "meme": list("xxxxyy"),
        "document": list("abcdef"),
        "start": [10] * 6,
        "end": [30] * 6,
        "origin": [True, False, False, False, True, False],
    }
)


def score(groups, *, start=10, boilerplate=(), gold=GOLD):
    """Each group is a string of documents, whose first is named as the origin."""
    memes = pl.DataFrame(
        [(meme, group[0], group in boilerplate) for meme, group in enumerate(groups)],
        schema={"meme": pl.Int64, "origin": pl.String, "boilerplate": pl.Boolean},
        orient="row",
    )
    mentions = pl.DataFrame(
        [(meme, id, start, start + 20) for meme, group in enumerate(groups) for id in group],
        schema={"meme": pl.Int64, "document": pl.String, "start": pl.Int32, "end": pl.Int32},
        orient="row",
    )
    return score_memes(memes, mentions, gold)[:3]


@pytest.mark.parametrize(
    ("groups", "expected"),
    [
        (["abcd", "ef"], (1, 1, 1)),
        (["bacd", "ef"], (1, 1, 1 / 2)),
        (["abcdef"], (4 / 6, 1, 1 / 2)),
        (["ab", "cd", "ef"], (1, 4 / 6, 1)),
        (["abcd", "ef", "gh"], (6 / 8, 1, 1)),
        (["abcd"], (1, 4 / 6, 1 / 2)),
        ([], (None, 0, 0)),
    ],
)
def test_meme_scores(groups, expected):
    assert score(groups) == pytest.approx(expected)


def test_boilerplate_is_neither_right_nor_wrong():
    assert score(["abcd", "ef", "gh"], boilerplate=["ef", "gh"]) == (1, 4 / 6, 1 / 2)


def test_mentions_must_overlap_by_half_when_the_gold_has_offsets():
    assert score(["abcd", "ef"], start=20) == (1, 1, 1)
    assert score(["abcd", "ef"], start=21) == (0, 0, 0)
    assert score(["abcd", "ef"], start=21, gold=GOLD["meme", "document"]) == (1, 1, None)


def test_flow_scores_give_a_tie_its_share():
    gold = pl.DataFrame({"document": list("bcde"), "borrows_from": list("abcd")})
    flow = pl.DataFrame(
        [("b", "a", 1), ("c", "a", 2), ("c", "b", 1), ("d", "a", 3), ("d", "c", 3), ("z", "a", 1)],
        schema=["document", "borrows_from", "weight"],
        orient="row",
    )
    assert score_flow(flow, gold) == (3 / 6, 3 / 4, 1.5 / 4, 6, 4)
    assert score_flow(flow.clear(), gold) == (None, 0, 0, 0, 4)
