import random
from compression import zstd
from contextlib import suppress
from pathlib import Path

import polars as pl
import pytest

import retold
from retold import InputError
from retold.bursts import chunks, state
from retold.bursts.batches import Feed
from retold.bursts.settings import Settings, parse_window
from retold.tables.documents import Columns
from tests.bursts.streams import START, posts
from tests.sketches.damage import damaged

FIXTURE = Path(__file__).parent / "fixtures" / "state-v1.zst"
# The fixture is the state after these, with --window 3.
BEFORE = ["old news", "old news again", "café", "the dam broke", "so the dam broke"]


def closed(rows):
    return rows.filter("closed").drop("closed")


@pytest.mark.parametrize("again", [True, False], ids=["the file grew", "a new file"])
@pytest.mark.parametrize("cut", [3, 450])
def test_resuming_equals_one_run(tmp_path, again, cut):
    table, path = posts(4, 200), tmp_path / "in.jsonl"
    parts = []
    for part in (table[:cut], table if again else table[cut:]):
        part.write_ndjson(path)
        parts.append(retold.trends(path, state=tmp_path / "state", counters=100))
    assert not parts[0]["closed"][-1]
    whole = retold.trends(table, counters=100).drop("closed")
    assert pl.concat([closed(parts[0]), parts[1].drop("closed")]).equals(whole)


@pytest.mark.parametrize("changed", [["other"] * 9, []])
def test_an_input_that_only_starts_alike_is_not_skipped_silently(tmp_path, caplog, changed):
    retold.trends(["same"] * 12, state=tmp_path / "state")
    retold.trends(["same"] * 12, state=tmp_path / "state")
    assert "has changed" not in caplog.text
    retold.trends(["same"] * 9 + changed, state=tmp_path / "state")
    assert "has changed" in caplog.text


def test_rows_not_yet_returned_survive_a_crash(tmp_path, monkeypatch):
    posts(6, 100).write_ndjson(path := tmp_path / "in.jsonl")
    monkeypatch.setattr(chunks, "CHUNK", 25_000)
    save = state.StateFile.save
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(state.StateFile, "save", lambda *given: save(*given) or 1 / 0)
        retold.trends(path, state=tmp_path / "state")
    retold.trends(path, state=tmp_path / "state", output=tmp_path / "out.parquet")
    resumed = pl.read_parquet(tmp_path / "out.parquet")
    assert resumed.drop("closed").equals(retold.trends(path).drop("closed"))
    assert resumed["window"][0] == START


def test_a_state_of_the_first_format_resumes(tmp_path):
    (path := tmp_path / "state").write_bytes(zstd.decompress(FIXTURE.read_bytes()))
    rows = retold.trends(["The dam broke!", "old news"], window=3, state=path)
    expected = retold.trends([*BEFORE, "The dam broke!", "old news"], window=3)
    assert rows.drop("closed").equals(expected.filter(pl.col("window") > 0).drop("closed"))
    assert rows.select("term", "count", "lift").row(0) == ("the dam broke", 3, 4.0)


def test_what_cannot_be_resumed_is_refused_and_left_alone(tmp_path):
    path = tmp_path / "state"
    stored = zstd.decompress(FIXTURE.read_bytes())
    cases = [(stored, 4, "another --window"), (stored[:-9], 3, "damaged"), (b"notes", 3, "not a")]
    for content, window, cause in cases:
        path.write_bytes(content)
        with pytest.raises(InputError, match=cause):
            retold.trends(["a b"], window=window, state=path)
        assert path.read_bytes() == content
    with state.open_state(path), pytest.raises(InputError, match="Another run"):
        retold.trends(["a b"], state=path)


def test_a_damaged_state_is_refused_or_works():
    settings = Settings(parse_window(3), "phrases", "rise", 20, False, 60_000, 0)
    stored, rng, opened = zstd.decompress(FIXTURE.read_bytes()), random.Random(0), 0
    for _ in range(50):
        with suppress(InputError):
            tracker, _ = state.from_bytes(damaged(stored, rng, within=600), settings)
            opened += 1
            for batch in Feed(BEFORE, Columns(), settings.window, sort=False).batches(
                tracker.cursor
            ):
                tracker.feed(batch)
            state.to_bytes(tracker, [])
    assert 0 < opened < 50
