import pytest

from retold.runtime.staging import discard_unfinished, staged


def test_the_target_changes_only_at_the_end(tmp_path):
    target = tmp_path / "result.csv"
    target.write_text("old")
    with staged(target) as draft:
        draft.write_text("new")
        assert target.read_text() == "old"
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(target, "new")]


@pytest.mark.parametrize("failure", [OSError, KeyboardInterrupt])
def test_a_failure_leaves_the_old_file_and_no_draft(tmp_path, failure):
    target = tmp_path / "result.csv"
    target.write_text("old")
    with pytest.raises(failure), staged(target) as draft:
        draft.write_text("half")
        raise failure
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(target, "old")]


def test_a_folder_appears_whole(tmp_path):
    with staged(tmp_path / "study") as draft:
        draft.mkdir()
        (draft / "part").write_text("rows")
    assert (tmp_path / "study/part").read_text() == "rows"


def test_drafts_can_be_discarded_without_unwinding(tmp_path):
    with pytest.raises(FileNotFoundError), staged(tmp_path / "study") as draft:
        draft.mkdir()
        (draft / "part").touch()
        discard_unfinished()
        assert not list(tmp_path.iterdir())
