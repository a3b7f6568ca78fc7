"""Our parsers answer or refuse, whatever they get. RETOLD_FUZZ=50 tries 50 times as much."""

import io
import json
import os
import random
import shutil
import traceback
import zipfile
from compression import zstd
from pathlib import Path

import polars as pl
import pytest

import retold
from retold.tables.times import parse_times, time_end
from retold.tables.where import matching_rows
from tests.drift.test_watch import ring
from tests.sketches.damage import ODD, damaged, places
from tests.sketches.test_verbs import ALL, answers, filled
from tests.study.posts import OTHER_SAYING, SAYING, TABLES, at, posts

TESTS = Path(__file__).parents[1]
EFFORT = int(os.environ.get("RETOLD_FUZZ", "1"))


@pytest.fixture
def fuzz():
    """Gives attempt(make, use, rounds). Some inputs must be taken, and some refused."""

    def attempt(make, use, rounds):
        faults, refused = {}, 0
        for seed in range(rounds * EFFORT):
            given = make(random.Random(seed))
            try:
                use(given)
            except retold.InputError as error:
                refused += 1
                assert "\n" not in str(error), seed
            except (Exception, pl.exceptions.PanicException) as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                faults.setdefault(f"{place.name}:{place.lineno}", f"seed {seed}: {error!a:.200}")
        assert not faults, "\n".join(map(" ".join, faults.items()))
        assert 0 < refused < rounds * EFFORT

    return attempt


def mutated(examples, scraps):
    """Make texts that are nearly right, which reach further into a parser than noise does."""

    def make(chance):
        text = chance.choice(examples)
        for _ in range(chance.randint(1, 3)):
            start = chance.randint(0, len(text))
            scrap = chance.choice(chance.choice([scraps, scraps, examples]))
            text = text[:start] + scrap + text[start + chance.choice([0, 0, 1, 2, 5]) :]
        return text

    return make


SCRAPS = ["", " ", "-", "0", "9" * 5, "9" * 25, "1e999", "nan", ".", ":", "٣", "²", "İ", "🙂", "\0"]


def test_queries(fuzz, tmp_path):
    table = posts(("A", at(), SAYING), ("B", at(days=1), SAYING), (None, None, "港口 🙂"))
    table = table.with_columns(likes=5, share=0.5, sure=True, tags=["a", "b"])
    study = retold.trace(table, tmp_path / "study")
    examples = [
        *('"harbour bridge"~2', 'har*r OR (brid?e^2 AND NOT "will st*")', "+survey~1 -source:A"),
        *("time:[2024-03 TO 2024-03-02T09:00}", "likes:>=5 share:{0.1 TO *]", "time:<2025"),
        *("id:d* tags:(a b) sure:true", "text:* 港口", "reach:2", "(" * 39 + "a" + ")" * 39),
    ]
    scraps = [*SCRAPS, *'()[]{}"*?~^\\+!/<>=', " TO ", "\ud800", "-(" * 300, "?" * 200]
    fuzz(mutated(examples, scraps), study.search, 150)


def test_conditions(fuzz):
    table = pl.DataFrame({"n": ["1", "2"], "a b": ["x", None], "x": [0.5, 1], "tags": [["a"], []]})
    table = table.with_columns(when=pl.Series(["2024-03-14", "1605"]))
    examples = [
        *("n > 1 AND \"a b\" LIKE 'x%'", "time >= '2024-03-01'", "time BETWEEN 1600 AND 2024"),
        *("n IN (1, 2) OR NOT x IS NULL", "TRY_CAST(n AS DOUBLE) / 2 > x", "tags[1] = 'a'"),
        *("substr(\"a b\", 1, 2) ~ 'x'", "CASE WHEN n % 2 = 1 THEN true END", "round(x, 1) = 1"),
        *("time + INTERVAL '1 day' > DATE '2024-01-01'", "array_length(tags) = max(n)::int"),
    ]
    scraps = [*SCRAPS, *"()[]'\"*,;=^$", "--", "/*", " NULL ", "\udcff", " OVER ()", '"^.*$"']
    times = parse_times(table["when"])

    def use(condition):
        assert len(matching_rows(table, condition, {"time": "when"}, lambda: times)) == 2

    fuzz(mutated(examples, scraps), use, 400)


def test_dates(fuzz):
    examples = [
        *("2024-03-14T21:30:05.123+02:00", "Thu, 14 Mar 2024 21:30:05 -0500 (EST)", "20240314"),
        *("14/03/2024 9:30 pm", "March 14th, 2024", "1710451805", "1710451805123", "45365.5"),
        *("1605", "0001-01-01 00:00+14", "9999-12-31T24:00:60-12:00", "2024-03", "3.4.24"),
    ]
    one = mutated(examples, [*SCRAPS, *"/+TZe,(", "e18", "inf"])

    def use(values):
        times = parse_times(pl.Series("when", values))
        assert times.select((time_end() > pl.col("time")).sum()).item() == times["time"].count()
        assert len(times.rows()) == len(values)  # Python can hold each.

    fuzz(lambda chance: [one(chance) for _ in range(chance.choice([1, 1, 3]))], use, 80)


def test_sketch_bytes(fuzz):
    stored = [(make.func, filled(make).to_bytes()) for make in ALL]

    def make(chance):
        kind, content = chance.choice(stored)
        return kind, content, damaged(content, chance)

    def use(given):
        kind, whole, content = given
        sketch = kind.from_bytes(content)
        answers(kind.from_bytes(sketch.update([0, 1] * 30).to_bytes()))
        if hasattr(sketch, "merge"):
            answers(sketch.merge(kind.from_bytes(whole)))

    fuzz(make, use, 300)


def test_trends_state(fuzz, tmp_path):
    stored = zstd.decompress((TESTS / "bursts/fixtures/state-v1.zst").read_bytes())

    def use(content):
        (tmp_path / "state").write_bytes(content)
        retold.trends(["the dam broke", "old news"] * 2, window=3, state=tmp_path / "state")

    fuzz(lambda chance: damaged(stored, chance, within=600), use, 25)


def with_odd_value(content, chance):
    record = json.loads(content)
    holder, key = chance.choice(list(places(record)))
    if chance.random() < 0.15:
        del holder[key]
    else:
        holder[key] = chance.choice([*ODD, "x", ["x"], float("inf")])
    return json.dumps(record).encode()


def with_odd_column(content, chance):
    table = pl.read_parquet(content)
    column = table[chance.choice(table.columns)]
    odd = chance.choice([None, -1, 2**40, float("nan"), "x"])
    changes = [table[1:], table.clear(), table.drop(column.name)]
    changes += [table.with_columns(pl.lit(odd).alias(column.name))] * 3
    file = io.BytesIO()
    chance.choice(changes).write_parquet(file)
    return file.getvalue()


def with_flipped_bytes(content, chance):
    content = bytearray(content)
    for _ in range(chance.choice([1, 1, 5])):
        content[chance.randrange(len(content))] ^= 1 << chance.randrange(8)
    return bytes(content)


def test_watch_state(fuzz, tmp_path):
    stored = TESTS / "drift/state-1/state.zip"

    def make(chance):
        if chance.random() < 0.2:
            return with_flipped_bytes(stored.read_bytes(), chance)
        with zipfile.ZipFile(stored) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
            chosen = chance.choice(["state.json", chance.choice(old.namelist())])
            spoil = with_odd_value if chosen == "state.json" else with_odd_column
            for name in old.namelist():
                new.writestr(
                    name, spoil(old.read(name), chance) if name == chosen else old.read(name)
                )
        return file.getvalue()

    def use(content):
        (tmp_path / "state.zip").write_bytes(content)
        retold.watch([ring(11, 20), ring(12)], state=tmp_path)

    fuzz(make, use, 20)


@pytest.fixture
def damaging(tmp_path):
    texts = [SAYING, SAYING, OTHER_SAYING, OTHER_SAYING, "short"]
    rows = ((f"S{n}", at(hours=n), text) for n, text in enumerate(texts))
    whole = retold.trace(posts(*rows), tmp_path / "whole").path

    def make(pattern, spoil, chance):
        shutil.rmtree(tmp_path / "study", ignore_errors=True)
        file = chance.choice(sorted(shutil.copytree(whole, tmp_path / "study").glob(pattern)))
        file.write_bytes(spoil(file.read_bytes(), chance))
        return file

    return make


def test_study_manifest(fuzz, damaging):
    def use(manifest):
        grown = retold.add(manifest.parent, [SAYING])
        assert [len(grown.read(table)) for table in TABLES][:2] == [6, 2]
        retold.search(manifest.parent, "bridge")

    fuzz(lambda chance: damaging("study.json", with_odd_value, chance), use, 15)


def test_a_flipped_bit_in_any_part_is_noticed(damaging, tmp_path):
    tables = json.loads((tmp_path / "whole" / "study.json").read_text())["tables"]
    for seed, table in enumerate(tables):
        damaging(f"{table}/*.parquet", with_flipped_bytes, random.Random(seed))
        with pytest.raises(retold.InputError, match="is damaged"):
            retold.Study.open(tmp_path / "study").read(table)
