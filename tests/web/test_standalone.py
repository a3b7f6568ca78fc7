import pytest

import retold
from tests.study.posts import SAYING
from tests.web.newsroom import CHANGED
from tests.web.test_server import Tags


def assert_stands_alone(page):
    for tag, attributes in Tags(page).tags:
        assert tag not in ("script", "img", "link")
        assert not {"href", "src"} & set(attributes)
        assert attributes.get("id") != "injected"


def test_the_report_is_one_file_of_top_memes_and_sources(cli, study, tmp_path):
    assert cli("report", study.path, "-o", "out.html", "--title", "<Week 9>").returncode == 0
    page = (tmp_path / "out.html").read_text("utf-8")
    assert_stands_alone(page)
    assert page.count("<article") == 6
    assert all(part in page for part in (SAYING, "&lt;Week 9&gt;", "Gazette", "<ins>divers</ins>"))
    assert retold.report(study, tmp_path / "two.html", memes=2).read_text().count("<article") == 2


@pytest.mark.parametrize("name", ["notes.csv", "missing/report.html"])
def test_a_report_needs_a_place_for_a_web_page(study, tmp_path, name):
    with pytest.raises(retold.InputError):
        retold.report(study, tmp_path / name)
    assert list(tmp_path.iterdir()) == []


def test_a_study_and_its_memes_display_themselves(study):
    assert "Top memes" in study._repr_html_()
    assert_stands_alone(study._repr_html_())
    for rank, id in study.memes.select("rank", "meme").rows():
        assert study.meme(rank).id == id
        assert_stands_alone(study.meme(id)._repr_html_())
    meme = study.meme(study.mentions.filter(document="d0")["meme"][0])
    assert (meme.text, meme.variants["text"].to_list()) == (CHANGED, [SAYING, CHANGED])
    assert meme.mentions["source"].to_list() == ["Gazette", "Herald", "Courier"]
    assert "First seen at <bdi>Gazette" in meme._repr_html_()


@pytest.mark.parametrize("meme", [0, 7, "nothing"])
def test_an_unknown_meme_is_refused(study, meme):
    with pytest.raises(retold.InputError, match="meme"):
        study.meme(meme)
