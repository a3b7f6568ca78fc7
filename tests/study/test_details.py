import logging

import polars as pl
import pytest

import retold
from tests.study.posts import SAYING, amid, at, posts

POSTS = posts(*((name, at(hours=n), amid(n, SAYING)) for n, name in enumerate("abc")))


def test_details_are_read_as_people_save_them_and_outlive_an_add(cli, tmp_path):
    POSTS[:2].write_csv(tmp_path / "posts.csv")
    (tmp_path / "members.csv").write_text("Party;Name\nRed ; a\n;\nRed;a\nBlue;c\n", "utf-8-sig")
    result = cli("trace", "posts.csv", "-o", "study", "--sources", "members.csv")
    assert "no row for 1 of 2 sources, such as 'b'" in result.stderr
    for grown in (retold.Study.open(tmp_path / "study"), retold.add(tmp_path / "study", POSTS[2:])):
        assert grown.source_details.rows() == [("a", "Red"), ("c", "Blue")]


def test_add_replaces_the_details_and_nothing_else(tmp_path, caplog):
    study = retold.trace(POSTS, tmp_path / "study")
    assert study.source_details.is_empty()
    for party in ("Red", "Blue"):
        details = pl.DataFrame({"source": list("abc"), "party": party})
        with caplog.at_level(logging.WARNING):
            changed = retold.add(study, sources=details)
        assert changed.source_details.equals(details)
        assert changed.mentions.equals(study.mentions)
    assert caplog.text == ""


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"source": ["a", "a"], "party": ["Red", "Blue"]}, "disagree about 'a'"),
        ({"source": ["a"]}, "only names"),
        ({"who": ["a"], "party": ["Red"]}, "no 'source' column"),
    ],
)
def test_bad_details_are_refused_before_the_work(tmp_path, columns, cause):
    with pytest.raises(retold.InputError, match=cause):
        retold.trace(POSTS, tmp_path / "study", sources=pl.DataFrame(columns))
    assert list(tmp_path.iterdir()) == []
