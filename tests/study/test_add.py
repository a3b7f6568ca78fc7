import json
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

import retold
from retold.evaluation.planted import plant_news
from tests.study.posts import SAYING, amid, assert_same, at, filler, posts


@pytest.fixture(scope="module")
def news():
    return plant_news(900, seed=7).documents


def manifest(study):
    return json.loads((study.path / "study.json").read_text())


def files(study):
    return {path: path.read_bytes() for path in study.path.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"memes": "shingles"},
        {"memes": "sentences"},
        {"flow": "all"},
        {"rewording": "translation"},
    ],
)
@pytest.mark.parametrize("shuffled", [False, True])
def test_adding_equals_a_full_trace_with_the_same_statistics(tmp_path, news, options, shuffled):
    documents = news.sample(fraction=1, shuffle=True, seed=1) if shuffled else news
    study = retold.trace(documents[:600], tmp_path / "grown", **options)
    for batch in (documents[600:601], documents[601:800], documents[800:]):
        study = retold.add(study, batch)
    assert manifest(study)["evidence"]["learned_from"] == 600
    assert_same(
        study, retold.trace(documents, tmp_path / "whole", statistics=study.path, **options)
    )


def test_adding_equals_a_full_trace_on_real_text(tmp_path, shared_data):
    documents = pl.read_ndjson(shared_data / "docs" / "press.jsonl.zst")[6500:8000]
    late = pl.int_range(pl.len()) % 20 == 0
    retold.trace(documents.filter(~late), tmp_path / "grown")
    study = retold.add(tmp_path / "grown", documents.filter(late))
    inputs = [documents.filter(~late), documents.filter(late)]
    assert_same(study, retold.trace(inputs, tmp_path / "whole", statistics=study.path))


def test_statistics_are_learned_again_on_refresh_or_doubling(tmp_path, news):
    whole = retold.trace(news, tmp_path / "whole")
    retold.trace(news[:450], tmp_path / "doubled")
    assert_same(retold.add(tmp_path / "doubled", news[450:]), whole)
    retold.add(retold.trace(news[:800], tmp_path / "refreshed"), news[800:])
    assert_same(retold.add(tmp_path / "refreshed", refresh=True), whole)


def test_evidence_of_another_version_is_made_afresh(tmp_path, news):
    study = retold.trace(news[:800], tmp_path / "old")
    stored = manifest(study)
    stored["evidence"] = {"version": 0}
    (study.path / "study.json").write_text(json.dumps(stored))
    assert_same(retold.add(study, news[800:]), retold.trace(news, tmp_path / "whole"))


def test_meme_ids_survive_an_add(tmp_path, news):
    before = retold.trace(news[:700], tmp_path / "study")
    after = retold.add(before, news[700:])
    assert set(before.memes.drop_nulls("rank")["meme"]) <= set(after.memes["meme"])


@pytest.mark.parametrize("with_ids", [True, False])
def test_adding_the_same_file_twice_changes_nothing(tmp_path, news, with_ids):
    documents = news if with_ids else news.drop("id")
    study = retold.add(retold.trace(documents[:80], tmp_path / "study"), documents[70:100])
    assert len(study.documents) == 100
    stored = files(study)
    assert files(retold.add(study, documents[70:100])) == stored


@pytest.mark.parametrize("change", [{"text": "Other"}, {"source": "Other"}, {"time": at(days=1)}])
def test_a_known_id_with_other_content_changes_nothing(tmp_path, news, change):
    study = retold.trace(news[:50], tmp_path / "study")
    stored = files(study)
    altered = news[49:60].with_columns(pl.lit(value).alias(name) for name, value in change.items())
    with pytest.raises(retold.InputError, match=news["id"][49]):
        retold.add(study, altered)
    assert files(study) == stored


def test_made_ids_are_fixed_and_tell_repeats_apart(tmp_path):
    study = retold.trace(["same", "same"], tmp_path / "study")
    assert study.documents["id"].to_list() == ["6303347ae43b047fa186", "26d8db5263446bbbfd27"]
    assert len(retold.add(study, ["other", "same"]).documents) == 3


def test_later_files_may_have_other_columns_and_id_types(tmp_path):
    first = [{"id": number, "text": filler(number), "likes": 1} for number in range(3)]
    retold.trace([*first, {"id": 3, "text": SAYING, "likes": 2}], tmp_path / "study")
    (tmp_path / "more.csv").write_text(f"id,text,lang\n3,{SAYING},en\n007,{SAYING},en\n")
    study = retold.add(tmp_path / "study", tmp_path / "more.csv")
    assert study.documents["id", "likes", "lang"].rows()[3:] == [
        ("3", 2, None),
        ("007", None, "en"),
    ]
    assert study.mentions["document"].to_list() == ["3", "007"]


def test_add_reads_columns_as_the_first_trace_did(tmp_path):
    rows = [{"who": name, "words": SAYING, "text": "decoy"} for name in "ABCD"]
    retold.trace(rows[:3], tmp_path / "study", text="words", source="who")
    study = retold.add(tmp_path / "study", rows[3:])
    assert study.memes["text", "sources"].rows() == [(SAYING, 4)]


def test_a_back_dated_document_becomes_the_origin(tmp_path):
    documents = posts(*((f"S{n}", at(hours=(n + 1) % 4), amid(n, SAYING)) for n in range(4)))
    study = retold.add(retold.trace(documents[:3], tmp_path / "study"), documents[3:])
    assert study.memes["origin"].to_list() == ["d3"]
    assert study.flow["borrows_from"].to_list() == ["d3"] * 3


def test_an_open_study_keeps_its_view(tmp_path, news):
    opened = retold.trace(news[:300], tmp_path / "study")
    retold.add(opened, news[300:400])
    retold.trace(news[400:500], opened.path)
    assert_same(opened, retold.trace(news[:300], tmp_path / "again"))


def test_two_writers_take_turns(tmp_path, news):
    study = retold.trace(news[:300], tmp_path / "study")
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda batch: retold.add(study, batch), [news[300:350], news[350:400]]))
    study = retold.Study.open(study.path)
    assert sorted(study.documents["id"]) == news["id"][:400].to_list()
    assert len(study.influence) == 400


def test_add_needs_a_study_and_something_to_add(tmp_path):
    with pytest.raises(retold.InputError, match="does not exist"):
        retold.add(tmp_path / "missing", ["text"])
    assert not (tmp_path / "missing").exists()
    with pytest.raises(retold.InputError, match="nothing to add"):
        retold.add(retold.trace(["text"], tmp_path / "study"))


@pytest.mark.parametrize(("first", "month"), [("13/03/2024", 4), ("03/13/2024", 1)])
def test_unclear_dates_follow_those_before_them(tmp_path, first, month):
    study = retold.trace(pl.DataFrame({"text": ["one"], "time": [first]}), tmp_path / "study")
    study = retold.add(study, pl.DataFrame({"text": ["two"], "time": ["02/02/2024"]}))
    study = retold.add(study, pl.DataFrame({"text": ["three"], "time": ["01/04/2024"]}))
    assert study.documents["time"].dt.month().to_list() == [3, 2, month]


def test_a_quiet_day_changes_nothing(tmp_path):
    rows = pl.DataFrame({"text": ["one", "zwei"], "lang": ["en", "de"]})
    study = retold.trace([rows[1:], rows], tmp_path / "study", where="lang = 'en'")
    before = files(study)
    for quiet in (rows[1:], rows.clear()):
        assert files(retold.add(study, quiet)) == before
    with pytest.raises(retold.InputError, match="meets --where"):
        retold.trace(rows[1:], tmp_path / "other", where="lang = 'en'")


@pytest.mark.parametrize(("later", "text"), [([2], "[2]"), ({"a": 2}, '{"a":2}')])
def test_an_extra_column_that_changes_its_kind_becomes_text(tmp_path, later, text):
    study = retold.trace(pl.DataFrame({"text": ["one"], "x": [1]}), tmp_path / "study")
    study = retold.add(study, pl.DataFrame({"text": ["two"], "x": [later]}))
    assert retold.Study.open(study.path).documents["x"].to_list() == ["1", text]
