import inspect
import json
import logging
import random
import string

import polars as pl
import pytest

import retold
from retold.cli.commands.passages import passages as command
from retold.evaluation.alignment import score_alignments

BRIDGE = "the harbour bridge will stay closed until the engineers finish their survey"
FIRST_TWO = pl.DataFrame({"a": [0], "b": [1]})
MODES = pytest.mark.parametrize("mode", [{}, {"pairs": FIRST_TWO}], ids=["corpus", "pairs"])


@pytest.fixture(autouse=True)
def _hear_notes(caplog):
    caplog.set_level(logging.INFO, "retold")


def prose(size, seed):
    chance = random.Random(seed)
    words = ("".join(chance.choices(string.ascii_lowercase, k=7)) for _ in range(size))
    return " ".join(word + "." * (at % 12 == 11) for at, word in enumerate(words)).rstrip(".")


def embed(*passages):
    return [
        f"{prose(40, f'before {row}')} {text} {prose(3, f'after {row}')}"
        for row, text in enumerate(passages)
    ]


def wordings(texts, **options):
    found = retold.passages(texts, with_text=True, **options)
    for row in found.iter_rows(named=True):
        for side in "ab":
            start, end = row[f"{side}_start"], row[f"{side}_end"]
            assert texts[row[side]][start:end] == row[f"{side}_text"]
    return found.select("a_text", "b_text").rows()


def pairs_of(data, **options):
    return retold.passages(data, **options).select("a", "b").rows()


def test_defaults_find_a_sentence_in_three_of_four_texts():
    found = retold.passages([*embed(BRIDGE, BRIDGE, BRIDGE), prose(30, 0)])
    assert found.columns == ["a", "a_start", "a_end", "b", "b_start", "b_end", "score", "words"]
    assert found.select("a", "b", "score", "words").rows() == [
        (0, 1, 1, 12),
        (0, 2, 1, 12),
        (1, 2, 1, 12),
    ]


@MODES
@pytest.mark.parametrize(
    "copy",
    [
        BRIDGE,
        BRIDGE.upper(),
        BRIDGE.replace(" until", ", he said on Monday, until"),
        "the harbour bridge will stay closed until engineers finish their survey",
        "the harbour bridge will\n> stay closed until the engi-\n> neers finish their survey",
        "the harbour bridge will stay clofed untll the engineers finish their survey",
        BRIDGE.replace("closed until", "https://t.co/x1 closed&nbsp;until 🙂"),
    ],
)
def test_a_damaged_copy_is_one_passage_with_exact_offsets(copy, mode):
    assert wordings(embed(BRIDGE, copy), **mode) == [(BRIDGE, copy)]


@MODES
@pytest.mark.parametrize(
    "passage",
    [
        "we do not go on as if it is so",
        "港口大桥将继续关闭直到工程师完成检查",
        "สะพานท่าเรือจะยังคงปิดจนกว่าวิศวกรจะสำรวจเสร็จสิ้น",
        "技術者が調査を終えるまで港の橋は閉鎖されたままです",
        "мост в гавани будет закрыт пока инженеры не закончат осмотр",
    ],
)
def test_short_passages_in_any_script(passage, mode):
    assert wordings(
        [f"甲乙{passage}丙" if " " not in passage else f"x {passage} y", *embed(passage)], **mode
    ) == [(passage, passage)]


@MODES
def test_a_passage_does_not_start_inside_a_possessive(mode):
    assert wordings(embed(f"Ann's {BRIDGE}", f"Bob’s {BRIDGE}"), **mode) == [(BRIDGE, BRIDGE)]


def test_a_few_thai_characters_are_no_passage():
    assert wordings(embed("สะพานท่าเรือจะยัง", "สะพานท่าเรือจะยัง")) == []


@MODES
def test_a_whole_text_counts_however_short(mode):
    assert wordings(["Vote early!", "vote early", "vote late"], **mode) == [
        ("Vote early", "vote early")
    ]


@MODES
def test_passages_far_apart_stay_apart(mode):
    first, second = prose(40, 1), prose(40, 2)
    texts = embed(f"{first} {prose(40, 3)} {second}", f"{first} {prose(40, 4)} {second}")
    assert wordings(texts, **mode) == [(first, first), (second, second)]


@MODES
def test_a_long_edited_text_is_one_passage(mode):
    text = prose(30_000, 0)
    edited = " ".join(word for at, word in enumerate(text.split()) if at % 9 != 4)
    assert wordings([text, edited], **mode) == [(text, edited)]


@MODES
def test_repetitive_text_gives_few_passages(mode):
    assert 1 <= len(retold.passages(["la " * 50_000, "x " + "la " * 30_000], **mode)) <= 2


def test_a_passage_in_many_documents_is_found_in_all(caplog):
    found = retold.passages(embed(*[BRIDGE] * 300))
    assert set(found.filter(a=0)["b"]) == set(range(1, 300))
    assert len(found) < 21 * 300
    assert "--partners" in caplog.text
    assert len(retold.passages(embed(*[BRIDGE] * 40), partners=40)) == 40 * 39 // 2


def test_shuffled_words_are_found_when_asked_for():
    text = prose(60, 0)
    shuffled = " ".join(random.Random(0).sample(text.replace(".", "").split(), 60))
    texts = embed(f"\n\n{text}\n\n", f"\n\n{shuffled}\n\n")
    assert wordings(texts, pairs=FIRST_TWO) == [(text, shuffled)]
    assert wordings(texts, pairs=FIRST_TWO, reworded=False) == wordings(texts) == []
    texts = embed(f"{BRIDGE} {text}\n\n", f"{BRIDGE} {shuffled}\n\n")
    assert wordings(texts, reworded=True) == [(f"{BRIDGE} {text}", f"{BRIDGE} {shuffled}")]


@pytest.mark.parametrize("flip", [False, True])
def test_a_summary_is_aligned_with_what_it_draws_on(flip):
    story = prose(600, 0)
    summary = " ".join(story.replace(".", "").split()[::-10])
    texts = [*embed(f"\n\n{summary}\n\n"), story][:: -1 if flip else 1]
    [found] = wordings(texts, pairs=FIRST_TWO)
    assert found[flip] == summary
    assert len(found[not flip]) > 0.9 * len(story)


def test_against_compares_only_across_the_tables():
    reference = pl.DataFrame({"id": ["r1", "r2"], "text": embed(BRIDGE, BRIDGE)})
    texts = ["nothing alike", f"so {BRIDGE}", f"{BRIDGE} too"]
    assert pairs_of(texts, against=reference) == [(1, "r1"), (1, "r2"), (2, "r1"), (2, "r2")]
    assert pairs_of(texts, against=reference, pairs=[{"a": 2, "b": "r1"}]) == [(2, "r1")]


def test_series_and_across_keep_to_different_groups():
    table = pl.DataFrame(
        {"text": [BRIDGE] * 4, "Series": ["x", "x", None, None], "outlet": ["p", "q", "q ", "q"]}
    )
    assert pairs_of(table) == [(0, 2), (0, 3), (1, 2), (1, 3), (2, 3)]
    assert pairs_of(table, across="source") == [(0, 1), (0, 2), (0, 3)]
    assert len(pairs_of(table, across="id")) == 6
    assert pairs_of(table, pairs=[{"a": 0, "b": 1}, {"a": 3, "b": 0}]) == [(3, 0)]


def test_a_source_that_repeats_itself_hides_no_other():
    sources = ["p"] * 50 + ["q"] + ["p"] * 50
    found = retold.passages(
        pl.DataFrame({"text": [BRIDGE] * 101, "source": sources}), across="source"
    )
    assert set(found.filter(a=50)["b"]) == set(range(51, 101))


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (embed(BRIDGE, BRIDGE), {"min_words": 20}, "has 12 words, and --min-words is 20"),
        (embed(BRIDGE, BRIDGE), {"min_words": 20, "pairs": FIRST_TWO}, "--min-words is 20"),
        (embed("a b c", "a b c"), {}, "share 5 words in a row"),
        (["-", "..", None, "hello there"], {}, "Fewer than two"),
        (pl.DataFrame({"text": [BRIDGE] * 2, "series": [1, 1]}), {}, "same series"),
    ],
)
def test_an_empty_result_names_its_cause(data, options, cause, caplog):
    found = retold.passages(data, with_text=True, **options)
    assert found.is_empty()
    assert found.schema == retold.passages([BRIDGE] * 2, with_text=True).schema
    assert cause in caplog.text


def test_min_words_below_the_shingle_lowers_it():
    assert wordings(embed("a b c", "a b c"), min_words=3) == [("a b c", "a b c")]


def test_what_is_left_out_is_counted(caplog):
    pairs = pl.DataFrame({"A": ["0", " 0", "1", "0", None], "B": ["1", "1", "1", "2", None]})
    assert pairs_of([BRIDGE, BRIDGE, " "], pairs=pairs) == [(0, 1)]
    assert "Left out 3 rows of --pairs" in caplog.text
    assert "no words to compare in 1 row" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_words": 0}, "min-words"),
        ({"shingle": 10**20}, "shingle"),
        ({"across": "source"}, "no column 'source'"),
        ({"pairs": [{"a": 0, "b": 7}]}, "b names no document, as in '7'"),
        ({"pairs": [{"x": 0, "b": 1}]}, "columns a and b. It has: x, b"),
        ({"pairs": []}, "no rows"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(retold.InputError, match=message):
        retold.passages([BRIDGE, BRIDGE], **options)


def test_the_command_has_the_functions_defaults():
    own = inspect.signature(command).parameters
    for name, parameter in inspect.signature(retold.passages).parameters.items():
        assert own[name].default == parameter.default


def test_the_command_reads_pairs_and_pipes_json(cli, tmp_path):
    (tmp_path / "in.csv").write_text(f"id,text\n007,so {BRIDGE}\nx,{BRIDGE}\ny,{BRIDGE}\n")
    (tmp_path / "pairs.csv").write_text("a,b\nx,007\n")
    done = cli("passages", "in.csv", "--pairs", "pairs.csv")
    assert list(json.loads(done.stdout).values()) == ["x", 0, 75, "007", 3, 78, 1, 12]
    assert cli("passages", "in.csv", "--pairs", "pairs.csv", "-o", "pairs.csv").returncode == 2


def test_plagdet_on_pan(shared_data):
    pairs = pl.read_ndjson(
        shared_data / "gold/pan13-train-pairs.jsonl.zst", infer_schema_length=None
    )
    found = retold.passages(
        shared_data / "gold/pan13-train-docs.jsonl.zst", pairs=pairs, min_words=30
    )
    assert score_alignments(found, pairs).plagdet > 0.92


def test_pairs_may_be_tuples_or_the_output_of_neighbors():
    texts = [BRIDGE, "tax law", f"{BRIDGE} today"]
    assert pairs_of(texts, pairs=[(2, 0)]) == [(2, 0)]
    assert pairs_of(texts, pairs=retold.neighbors(texts, k=1).table) == [(0, 2), (2, 0)]
