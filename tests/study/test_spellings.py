import polars as pl
import pytest

import retold
from tests.study.posts import SAYING, amid, assert_same, at, posts


def saying_from(*sources):
    return posts(*((name, at(hours=n), amid(n, SAYING)) for n, name in enumerate(sources)))


@pytest.mark.parametrize(
    ("spellings", "shown"),
    [
        (["cnn", "CNN", " CNN "], "CNN"),
        (["Fox  News", "fox\u00a0news", "Fox News"], "Fox  News"),
        (["STRASSE", "Straße", "Straße"], "Straße"),
        (["ЛЕНТА", "Лента\u200b", "ЛЕНТА"], "ЛЕНТА"),
    ],
)
def test_spellings_of_a_name_are_one_source(tmp_path, spellings, shown):
    study = retold.trace(saying_from(*spellings, "Other", None), tmp_path / "study")
    assert study.documents["source"].to_list() == [shown] * 3 + ["Other", None]
    assert dict(study.sources["source", "documents"].rows()) == {shown: 3, "Other": 1}
    assert study.memes["sources", "first_source"].rows() == [(2, shown)]
    assert set(study.flow["document"]) == {"d3", "d4"}


def test_an_add_follows_the_commonest_spelling_as_a_full_trace_does(tmp_path):
    documents = saying_from(*"ABCDEFG", "cnn", "CNN", "CNN", "cnn", "Cnn")
    details = pl.DataFrame({"source": ["cNN", "A", "a"], "kind": ["tv", "blog", "blog"]})
    study = retold.trace(documents[:8], tmp_path / "study", sources=details)
    for stop, shown in enumerate(["cnn", "CNN", "cnn", "cnn"], 9):
        study = retold.add(study, documents[:stop])
        whole = retold.trace(documents[:stop], tmp_path / "whole", statistics=study.path)
        assert_same(study, whole)
        assert set(study.documents["source"][7:]) == {shown}
        assert study.read("source_details").rows() == [(shown, "tv"), ("A", "blog")]
    assert study.read("source_spellings").rows() == [("d8", "CNN"), ("d9", "CNN"), ("d11", "Cnn")]


def test_details_that_disagree_about_one_source_are_refused(tmp_path):
    details = pl.DataFrame({"source": ["CNN", "cnn"], "kind": ["tv", "blog"]})
    with pytest.raises(retold.InputError, match="disagree about 'CNN'"):
        retold.trace(saying_from("CNN"), tmp_path / "study", sources=details)
