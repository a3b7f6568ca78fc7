import json
import shutil
import subprocess
import sys
from datetime import UTC, datetime

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import retold
from retold import InputError
from retold.api.search import open_index
from retold.cli.hits import print_hits
from retold.evaluation.planted import plant_news
from retold.index.request import Request
from retold.index.syntax import as_plain_words
from tests.study.posts import OTHER_SAYING, SAYING, amid, at, filler, posts

REWORDED = SAYING.replace("piers", "arches")


@pytest.fixture
def study(tmp_path):
    documents = posts(
        ("copier", at(hours=2), SAYING),
        ("first", at(hours=0), amid(1, SAYING)),
        ("third", at(hours=3), amid(2, REWORDED) + " More."),
        ("other", at(hours=4), filler(3, 60)),
        ("other", at(hours=5), "café 🙂 flood"),
    )
    return retold.trace(documents, tmp_path / "study")


def ids(study, query, **options):
    return retold.search(study, query, **options)["id"].to_list()


def indexes(study):
    return sorted(path for path in (study.path / "index").iterdir() if path.is_dir())


def test_wildcards_are_not_dropped(tmp_path):
    study = retold.trace(["flood warning", "floor plan"], tmp_path / "study")
    assert [len(ids(study, query)) for query in ("flo*", "flo?d")] == [2, 1]
    assert retold.search(study, "flood", memes=True).is_empty()


def test_highlights_are_code_points(study):
    hits = study.search("flood")
    assert hits.columns[:6] == ["id", "score", "time", "source", "title", "snippet"]
    assert hits["highlights"].to_list() == [[{"start": 7, "end": 12}]]


def test_a_search_straight_after_building_finds_everything(study):
    for _ in range(100):
        shutil.rmtree(study.path / "index", ignore_errors=True)
        assert ids(study.path, "flood") == ["d4"]


def test_flow_lifts_the_origin_over_its_copies(tmp_path):
    rows = [(f"s{hour}", at(hours=hour), SAYING) for hour in (3, 2, 0, 1)]
    study = retold.trace(posts(*rows), tmp_path / "study")
    assert ids(study, "harbour bridge", rank="text") == ["d0", "d1", "d2", "d3"]
    assert ids(study, "harbour bridge")[0] == "d2"


def test_links_lift_what_is_linked_to(tmp_path):
    rows = [("a", at(), f"flood {filler(seed)}") for seed in range(3)]
    study = retold.trace(
        posts(*rows).with_columns(links=pl.Series([["d2"], [], []])), tmp_path / "s"
    )
    assert ids(study, "flood", rank="links") == ["d2", "d0", "d1"]
    assert ids(study, "flood", weights=[0, 1, 0]) == ["d2", "d0", "d1"]
    assert ids(study, "flood", weights=[1, 0, 1]) == ["d0", "d1", "d2"]


def test_a_meme_is_found_by_any_of_its_wordings(tmp_path):
    changed = SAYING.replace("engineers", "divers")
    texts = [SAYING, SAYING, changed, OTHER_SAYING, OTHER_SAYING]
    rows = [(f"s{hour}", at(hours=hour), text) for hour, text in enumerate(texts)]
    study = retold.trace(posts(*rows), tmp_path / "study")
    for query in ("engineers", "divers", "documents:>2"):
        assert retold.search(study, query, memes=True)["origin"].to_list() == ["d0"]
    meme = retold.search(study, "orchard", memes=True)["meme"].item()
    assert sorted(ids(study, f"meme:{meme}")) == sorted(ids(study, "reach:2")) == ["d3", "d4"]


def test_dates_before_1677_and_columns_with_our_names(tmp_path):
    table = {"time": ["1605-11-05", "1666"], "text": ["plot", "fire"], "reach": ["far", "near"]}
    study = retold.trace(pl.DataFrame(table), tmp_path / "study")
    hits = retold.search(study, "time:[1600 TO 1610] reach_original:far")
    assert hits["time"].to_list() == [datetime(1605, 11, 5, tzinfo=UTC)]


def test_a_local_day_is_found_under_its_own_date(tmp_path):
    times = ["2013-01-02T00:00:00+09:00", "2013-01-03T00:00:00+09:00"]
    study = retold.trace(pl.DataFrame({"id": [1, 2], "time": times, "text": "a"}), tmp_path / "s")
    assert ids(study, "time:2013-01-02") == [1]


def test_trace_builds_no_index_and_search_builds_it_once(study):
    assert not (study.path / "index").exists()
    first = retold.search(study.path, "harbour")
    written = {path: path.stat().st_mtime_ns for path in study.path.rglob("*")}
    assert_frame_equal(retold.search(study.path, "harbour"), first)
    assert {path: path.stat().st_mtime_ns for path in study.path.rglob("*")} == written


def test_after_an_add_only_changed_documents_are_indexed(tmp_path, monkeypatch):
    monkeypatch.setattr("retold.index.build._QUICK_BYTES", 0)
    posts = plant_news(seed=0).documents
    study = retold.trace(posts.head(-30), tmp_path / "study")
    study.search("")
    retold.add(study.path, posts.tail(30))

    def seen():
        index = open_index(retold.Study.open(study.path))
        queries = ["", "reach:[2 TO 9]", *map(as_plain_words, posts["text"].tail(30))]
        requests = [Request(query, all_words=True, limit=None) for query in queries]
        hits = [sorted(index.ranked(request)) for request in requests]
        counts = [index.summarize(request, top=1000) for request in requests]
        lifts = index.search(requests[0]).table.select("id", "score").sort("id").rows()
        return index._searcher.num_segments, hits, counts, lifts

    segments, *updated = seen()
    shutil.rmtree(study.path / "index")
    assert segments == 2
    assert seen() == (1, *updated)


def test_after_an_add_each_reader_keeps_its_own_view(study):
    assert ids(study, "flood") == ["d4"]
    unsearched, old = retold.Study.open(study.path), indexes(study)
    retold.add(study.path, posts(("new", at(days=1), "flood")).with_columns(id=pl.lit("new")))
    assert sorted(ids(study.path, "flood")) == ["d4", "new"]
    current = indexes(study)
    assert ids(study, "flood") == ids(unsearched, "flood") == ["d4"]
    assert indexes(study) == current != old
    assert len(current) == 1


@pytest.mark.parametrize("pattern", ["meta.json", "contents.json", "*.idx", "*.term", "*.fast"])
@pytest.mark.parametrize("damage", [lambda file: file.unlink(), lambda file: file.write_text("{}")])
def test_a_damaged_index_is_built_again(study, pattern, damage):
    ids(study.path, "flood")
    damage(next(indexes(study)[0].glob(pattern)))
    assert ids(study.path, "flood") == ["d4"]


def test_a_study_that_cannot_hold_an_index_is_searched_anyway(study, caplog):
    (study.path / "index").write_text("in the way, even for root")
    assert ids(study, "flood") == ["d4"]
    assert "built anew for each run" in caplog.text


def test_processes_that_build_at_once_share_one_index(study):
    command = [sys.executable, "-m", "retold", "search", study.path, "flood"]
    runs = [subprocess.Popen(command, stdout=-1, stderr=-1) for _ in range(3)]
    results = [run.communicate() for run in runs]
    assert [(json.loads(out)["id"], errors) for out, errors in results] == [("d4", b"")] * 3
    assert len(indexes(study)) == 1


def test_facets_cover_source_meme_and_reach(study):
    summary = open_index(study).summarize(Request("harbour"))
    assert summary.facets["source"] == [("copier", 1), ("first", 1), ("third", 1)]
    assert summary.facets["meme"][0] == (study.memes["meme"][0], 3)
    assert summary.facets["reach"] == [("2..9", 3)]


def test_plain_turns_the_syntax_off(study):
    assert ids(study, 'NOT (x:flood? "', plain=True) == ["d4"]


@pytest.mark.parametrize(
    "options",
    [
        {"weights": [1, 2]},
        {"weights": [0, 0, 0]},
        {"weights": ["a", 1, 1]},
        {"weights": [1, float("nan"), 1]},
        {"weights": [1, 1, 1], "rank": "text"},
        {"queries": "topics.txt"},
        {"judged": "absent.qrels"},
    ],
)
def test_options_that_do_not_fit_are_refused(study, options):
    with pytest.raises(InputError):
        retold.search(study, "flood", **options)


def test_the_command_writes_files_and_explains_itself(study, cli, tmp_path):
    assert cli("search", "study", "harbour", "--limit", 2, "-o", "hits.csv").returncode == 0
    assert pl.read_csv(tmp_path / "hits.csv")["id"].to_list() == ids(study, "harbour", limit=2)
    mixed = cli("search", "study", "flood", "--weights", "0,1,0").stdout.encode()
    assert pl.read_ndjson(mixed)["id"].to_list() == ids(study, "flood", weights=[0, 1, 0])
    bad = cli("search", "study", 'flood "plan')
    assert (bad.returncode, bad.stderr.count("\n")) == (2, 1)
    assert 'flood ▶"plan' in bad.stderr
    assert "No hits. Try" in cli("search", "study", "unheard").stderr


def test_a_terminal_gets_text_that_cannot_drive_it(tmp_path, capsys):
    text = f"[bold]flood\x1b[2J {SAYING}"
    study = retold.trace(posts(("a\x1b[1m", at(), text), ("b", at(hours=1), text)), tmp_path / "s")
    print_hits(retold.search(study, "flood"))
    print_hits(retold.search(study, "flood", memes=True))
    shown = capsys.readouterr().out
    assert "[bold]flood" in shown
    assert "2 documents" in shown
    assert "\x1b" not in shown
