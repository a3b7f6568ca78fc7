import json
import shutil
from pathlib import Path

import polars as pl
import pytest

import retold
from retold.study import folder
from tests.study.posts import OTHER_SAYING, SAYING, TABLES, assert_same, at, posts

FORMAT_1 = Path(__file__).parent / "format_1"


@pytest.fixture
def study(tmp_path):
    texts = [SAYING, SAYING, OTHER_SAYING]
    rows = ((f"S{n}", at(hours=n), text) for n, text in enumerate(texts))
    return retold.trace(posts(*rows), tmp_path / "study")


def rewrite_manifest(study, **changes):
    path = study.path / "study.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize("stored", [FORMAT_1, FORMAT_1.with_name("format_1_evidence_2")])
def test_a_format_1_study_opens_and_grows(tmp_path, stored):
    study = retold.Study.open(shutil.copytree(stored, tmp_path / "study"))
    assert study.memes["meme", "text", "origin", "sources"].rows() == [
        ("8f1c6ec93cf1d3c4", SAYING, "d0", 2)
    ]
    assert study.flow.rows() == [("d1", "d0", 15)]
    grown = retold.add(study, [{"id": "new", "time": "2024-04-01", "text": SAYING}])
    assert grown.memes["meme", "documents"].rows() == [("8f1c6ec93cf1d3c4", 3)]
    for table in TABLES:
        assert study.read(table).schema.items() <= grown.read(table).schema.items()


def test_tables_are_plain_parquet_with_no_stale_parts(study):
    grown = retold.add(study, [OTHER_SAYING])
    for table in TABLES:
        assert pl.read_parquet(study.path / table / "*.parquet").equals(grown.read(table))


@pytest.mark.parametrize("step", ["_write", "_flush"])
@pytest.mark.parametrize("nth", [0, 3, 9])
def test_a_failed_write_leaves_what_was_there(tmp_path, study, monkeypatch, step, nth):
    kept = retold.Study.open(shutil.copytree(study.path, tmp_path / "kept"))
    real = getattr(folder, step)

    def fail_once():
        calls = iter(range(1000))

        def failing(*arguments):
            if next(calls) == nth:
                raise OSError(28, "No space left on device")
            real(*arguments)

        monkeypatch.setattr(folder, step, failing)

    for work in (
        lambda: retold.add(study, [SAYING]),
        lambda: retold.trace([SAYING], study.path),
        lambda: retold.trace([SAYING], tmp_path / "new"),
    ):
        fail_once()
        with pytest.raises(OSError, match="No space"):
            work()
    assert_same(retold.Study.open(study.path), kept)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["kept", "study"]
    assert [path.name for path in study.path.glob(".*")] == [".retold.lock"]


def test_what_a_killed_writer_left_is_swept_away(study):
    orphan = study.path / "memes" / "000000-0123abcd.parquet"
    orphan.write_text("half a file")
    (study.path / ".0123abcd..incoming").mkdir()
    (study.path / "notes.txt").write_text("mine")
    assert len(retold.Study.open(study.path).memes) == 1
    retold.add(study, [SAYING])
    assert not orphan.exists()
    assert not list(study.path.glob(".*incoming"))
    assert (study.path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ["notes.txt", "study.json"])
def test_output_never_replaces_other_files(tmp_path, name):
    (tmp_path / name).write_text("{}")
    for output in (tmp_path, tmp_path / name):
        with pytest.raises(retold.InputError, match=r"not a study|damaged"):
            retold.trace([SAYING], output)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "{}")]


def test_output_may_be_an_empty_folder_but_needs_a_parent(tmp_path):
    with pytest.raises(retold.InputError, match="does not exist"):
        retold.trace([SAYING], tmp_path / "no" / "study")
    assert len(retold.trace([SAYING], tmp_path).documents) == 1


def test_a_study_is_not_traced_over_its_own_input(study):
    with pytest.raises(retold.InputError, match="part of the study"):
        retold.trace(next((study.path / "documents").iterdir()), study.path)


def test_a_newer_format_is_neither_read_nor_replaced(study):
    rewrite_manifest(study, format=2)
    for work in (retold.Study.open, lambda path: retold.trace([SAYING], path)):
        with pytest.raises(retold.InputError, match="Upgrade retold"):
            work(study.path)


@pytest.mark.parametrize(
    "changes", [{"format": "1"}, {"tables": []}, {"tables": {}}, {"tables": {"memes": ["../x"]}}]
)
def test_a_damaged_manifest_gets_a_clear_message(study, changes):
    rewrite_manifest(study, **changes)
    with pytest.raises(retold.InputError, match="is damaged"):
        retold.Study.open(study.path).read("memes")
    assert len(retold.trace([SAYING], study.path).documents) == 1


@pytest.mark.parametrize("content", [None, b"", b"PAR1 and no more"])
def test_a_damaged_part_gets_a_clear_message(study, content):
    part = next((study.path / "memes").iterdir())
    part.unlink()
    if content is not None:
        part.write_bytes(content)
    with pytest.raises(retold.InputError, match="is damaged"):
        retold.Study.open(study.path).read("memes")


def test_columns_that_parquet_cannot_hold_are_kept_as_text(tmp_path):
    documents = pl.DataFrame([{"text": SAYING, "entities": {"tags": {}}}])
    documents = documents.with_columns(pl.Series("other", [Path("a")], pl.Object))
    stored = retold.trace(documents, tmp_path / "study").documents
    assert stored["entities", "other"].rows() == [('{"tags":{}}', "a")]


def test_tracing_afresh_leaves_no_index_of_the_old_documents(study):
    assert study.search("orchard")["id"].to_list() == ["d2"]
    assert (study.path / "index").is_dir()
    retold.trace([SAYING], study.path)
    assert not (study.path / "index").exists()
