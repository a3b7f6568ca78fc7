import polars as pl
import pytest

import retold
from retold.evaluation.flow import score_flow
from retold.evaluation.memes import score_memes
from retold.evaluation.planted import plant_news
from tests.study.posts import (
    FOOTER,
    OTHER_SAYING,
    SAYING,
    TABLES,
    amid,
    assert_same,
    at,
    edges,
    filler,
    holders,
    posts,
)


@pytest.fixture
def trace(tmp_path):
    return lambda data, **options: retold.trace(data, tmp_path / "study", **options)


def test_three_of_four_texts_share_a_sentence(trace):
    sentence = "the harbour bridge will stay closed until the engineers finish their survey"
    texts = [f"Officials say {sentence}.", f"{sentence}, we hear", "Nothing else.", sentence]
    study = trace(texts)
    assert study.memes.select("text", "documents", "origin", "boilerplate").rows() == [
        (sentence, 3, None, False)
    ]
    found = study.mentions.join(study.documents, left_on="document", right_on="id")
    assert [row["text"][row["start"] : row["end"]] for row in found.to_dicts()] == [sentence] * 3
    assert study.flow.is_empty()


def test_a_whole_text_counts_however_short(trace):
    study = trace(posts(("A", at(), "vote early"), ("B", at(seconds=5), "vote early")))
    assert study.memes.select("text", "origin", "sources").rows() == [("vote early", "d0", 2)]
    assert edges(study) == {("d1", "d0")}


@pytest.mark.parametrize("flow", ["best", "chain", "all", "pairs"])
@pytest.mark.parametrize(
    "texts", [["", "", " ", None, "hello there"], ["-", "..", "/"], ["one"], ["aaaa", "zzzz"]]
)
def test_nothing_shared_gives_empty_tables_with_the_usual_columns(tmp_path, texts, flow):
    empty = retold.trace(texts, tmp_path / "empty", flow=flow)
    full = retold.trace(posts(("A", at(), SAYING), ("B", at(days=1), SAYING)), tmp_path / "full")
    assert (len(empty.documents), len(empty.memes), len(empty.flow)) == (len(texts), 0, 0)
    assert empty.influence["score"].sum() == pytest.approx(1)
    for table in TABLES:
        assert empty.read(table).schema == full.read(table).schema


def test_equal_times_give_no_origin_and_show_the_tied(trace):
    days = ["2024-03-01", "2024-03-01", "2024-03-04"]
    study = trace(
        posts(*((name, day, amid(name, SAYING)) for name, day in zip("ABC", days, strict=True)))
    )
    assert study.memes.select("origin", "first_source", "tied").rows() == [(None, None, 2)]
    assert study.mentions.filter("first")["document"].to_list() == ["d0", "d1"]
    assert study.flow.rows() == [("d2", "d0", 7.5), ("d2", "d1", 7.5)]
    counts = study.sources.sort("source").select("originated", "borrowed", "tied")
    assert counts.rows() == [(0, 0, 1), (0, 0, 1), (0, 1, 0)]


def test_a_year_does_not_precede_a_day_within_it(trace):
    times = ["1851", "1851-06-03", "1852"]
    study = trace(
        posts(*((name, time, SAYING) for name, time in zip("ABC", times, strict=True))), flow="all"
    )
    assert study.memes["origin"].to_list() == [None]
    assert edges(study) == {("d2", "d0"), ("d2", "d1")}


def test_a_missing_time_gives_no_direction(trace):
    study = trace(posts(("A", None, SAYING), ("B", at(), SAYING)))
    assert study.memes.select("documents", "origin").rows() == [(2, None)]
    assert study.flow.is_empty()


def test_two_memes_and_a_footer_in_one_document_stay_apart(trace):
    both = f"{filler(0)} {SAYING}. {OTHER_SAYING}. {filler(1)}"
    rows = [("A", at(), both), ("B", at(minutes=1), both)]
    for number in range(8):
        saying = (SAYING, OTHER_SAYING)[number % 2]
        rows.append((f"S{number}", at(minutes=2 + number), amid(number, saying)))
    study = trace(posts(*rows))
    found = {text: holders(study, meme) for meme, text in study.memes["meme", "text"].rows()}
    assert found[SAYING] == ["d0", "d1", "d2", "d4", "d6", "d8"]
    assert found[OTHER_SAYING] == ["d0", "d1", "d3", "d5", "d7", "d9"]


def test_a_sentence_is_found_in_every_copy_of_its_article(trace):
    article = amid("article", SAYING)
    rows = [(f"Paper {day}", at(days=day), f"{filler(day, 5)} {article}") for day in range(4)]
    rows += [(f"Blog {day}", at(days=day), amid(day, SAYING)) for day in range(4, 12)]
    study = trace(posts(*rows), memes="shingles")
    meme = study.memes.filter(text=SAYING)["meme"].item()
    mentions = study.mentions.filter(meme=meme).hstack(study.documents.select("text"))
    assert {row["text"][row["start"] : row["end"]] for row in mentions.to_dicts()} == {SAYING}


def test_a_ladder_of_overlaps_does_not_become_one_meme(trace):
    words = filler("ladder", 200).lower().split()
    study = trace([" ".join(words[first : first + 20]) for first in range(0, 180, 4)])
    assert 2 <= study.memes["documents"].max() <= 12


def test_each_variant_points_to_the_one_it_came_from(trace):
    second = SAYING.replace("closed", "shut")
    third, fourth = second.replace("finish", "end"), SAYING.replace("engineers", "divers")
    wordings = [SAYING, second, second, third, fourth]
    study = trace(
        posts(*((f"S{n}", at(hours=n), amid(n, text)) for n, text in enumerate(wordings)))
    )
    assert study.variants.select("variant", "parent", "text", "documents").rows() == [
        (0, None, SAYING, 1),
        (1, 0, second, 2),
        (2, 1, third, 1),
        (3, 0, fourth, 1),
    ]
    assert study.memes["text"].to_list() == [second]
    assert edges(study) == {("d1", "d0"), ("d2", "d1"), ("d3", "d1"), ("d4", "d0")}


def test_reworded_sentences_join_one_meme_unless_only_shingles_count(trace):
    pair = [
        "The processors were announced in San Jose at the Intel Developer Forum.",
        "The new processor was unveiled at the Intel Developer Forum 2003 in San Jose, Calif.",
    ]
    texts = [*pair, *map(filler, range(20))]
    assert trace(texts).memes["documents"].to_list() == [2]
    assert trace(texts, memes="sentences").memes["documents"].to_list() == [2]
    assert trace(texts, memes="shingles").memes.is_empty()


def test_across_keeps_to_what_crosses_a_column(trace):
    texts = [SAYING, SAYING, OTHER_SAYING, OTHER_SAYING]
    documents = posts(*((f"S{n}", at(hours=n), text) for n, text in enumerate(texts)))
    documents = documents.with_columns(series=pl.Series(["x", "x", "x", "y"]))
    study = trace(documents)
    assert (study.memes["text"].to_list(), edges(study)) == ([OTHER_SAYING], {("d3", "d2")})
    assert set(study.mentions["document"]) == {"d2", "d3"}
    assert len(trace(documents, across="").memes) == 2


def test_pieces_of_one_joint_release_take_one_place_in_the_top_list(trace):
    pieces = [filler("opening", 60), filler("closing", 40)]
    study = trace(posts(*((f"S{n}", at(), f" {filler(n, 60)} ".join(pieces)) for n in range(4))))
    assert study.memes["rank"].to_list() == [1, None]
    assert study.memes["part_of"].to_list() == [None, study.memes["meme"][0]]
    assert study.source_pairs["memes"].to_list() == [1] * 6


def test_a_name_is_kept_but_not_ranked(trace):
    name = "Harbour Bridge Repair and Coastal Ferry Modernization Act of Spring"
    rows = [(f"S{n}", at(minutes=n), amid(n, f"{name}") + filler(n)) for n in range(3)]
    assert trace(posts(*rows)).memes["reason", "boilerplate", "rank"].rows() == [
        ("name", False, None)
    ]


def test_planted_memes_origins_and_parents_are_found(trace):
    news = plant_news(1500, seed=11)
    study = trace(news.documents)
    scores = score_memes(study.memes, study.mentions, news.mentions)
    assert min(scores.precision, scores.recall, scores.origin) >= 0.97
    assert score_flow(study.flow, news.flow).heaviest >= 0.85


def test_results_do_not_depend_on_threads(tmp_path):
    documents = plant_news(800, seed=3).documents
    assert_same(*(retold.trace(documents, tmp_path / str(n), threads=n) for n in (1, 4)))


def test_newest_first_input_gives_the_same_passages_and_flow(tmp_path):
    documents = plant_news(800, seed=4).documents.unique("time", keep="first", maintain_order=True)
    forward = retold.trace(documents, tmp_path / "forward", memes="shingles")
    backward = retold.trace(documents.reverse(), tmp_path / "backward", memes="shingles")
    assert set(forward.mentions.rows()) == set(backward.mentions.rows())
    assert set(forward.flow.rows()) == set(backward.flow.rows())


def test_one_text_in_many_documents_costs_about_one_link_each(trace):
    count = 3000
    study = trace(posts(*((f"S{n}", at(seconds=n), SAYING) for n in range(count))))
    assert study.memes.select("documents", "origin").rows() == [(count, "d0")]
    assert study.flow["borrows_from"].to_list() == ["d0"] * (count - 1)
    assert len(study.read("evidence/passages")) <= 2 * count
    assert len(study.source_pairs) <= 100 * count


def test_a_saying_right_before_a_footer_is_found_without_it(trace):
    rows = [("A", at(days=n), f"{filler(n)}\n{FOOTER}") for n in range(20)]
    signed = [f"{filler(100 + n)} {SAYING}.\n{FOOTER}" for n in range(3)]
    rows += [("A", at(days=n, hours=1), text) for n, text in enumerate(signed)]
    study = trace(posts(*rows, ("B", at(days=4), amid("B", SAYING))))
    assert study.memes["text", "documents", "boilerplate"].rows() == [
        (SAYING, 4, False),
        (FOOTER, 23, True),
    ]


@pytest.mark.parametrize(("days", "origin"), [(2, "d0"), (300, "d1")])
def test_a_loose_echo_long_before_is_not_the_origin(trace, days, origin):
    echo = "harbour bridge will stay closed until some engineers finish one survey"
    rows = [(f"S{n}", at(hours=n), amid(n, SAYING)) for n in range(6)]
    study = trace(posts(("A", at(days=-days), amid("A", echo)), *rows))
    assert study.memes["origin"].to_list() == [origin]


class TestBoilerplate:
    def ended(self, count, source, time):
        return posts(*((source(n), time(n), f"{filler(n)}\n\n{FOOTER}") for n in range(count)))

    @pytest.mark.parametrize(
        ("count", "source", "time", "reason"),
        [
            (4, lambda n: "A", lambda n: at(days=n), "signature"),
            (12, lambda n: "AB"[n % 2], lambda n: None, "signature"),
            (20, lambda n: f"S{n}", lambda n: at(days=n), "footer"),
            (20, lambda n: None, lambda n: None, "footer"),
            (30, lambda n: None, lambda n: at(minutes=20 * n), "footer"),
        ],
    )
    def test_footers_are_marked_kept_and_left_out(self, trace, count, source, time, reason):
        study = trace(self.ended(count, source, time))
        assert study.memes["boilerplate", "reason", "rank", "documents"].rows() == [
            (True, reason, None, count)
        ]
        assert study.flow.is_empty()
        assert study.source_pairs.is_empty()

    @pytest.mark.parametrize(
        ("count", "source", "time"),
        [
            (7, lambda n: f"S{n}", lambda n: at(seconds=20 * n)),
            (40, lambda n: f"S{n}", lambda n: at(seconds=20 * n)),
            (21, lambda n: f"S{n % 7}", lambda n: at(seconds=20 * n)),
            (7, lambda n: None, lambda n: None),
        ],
    )
    def test_a_burst_or_missing_facts_are_no_evidence(self, trace, count, source, time):
        study = trace(self.ended(count, source, time))
        assert study.memes["boilerplate", "rank"].rows() == [(False, 1)]

    @pytest.mark.parametrize("source", ["A", None])
    @pytest.mark.parametrize("dated", [True, False])
    def test_whole_copies_are_never_boilerplate(self, trace, source, dated):
        rows = [(source, at(days=9 * n) if dated else None, SAYING) for n in range(40)]
        assert trace(posts(*rows)).memes["boilerplate"].to_list() == [False]

    @pytest.mark.parametrize(("marks", "reason"), [("{}", "stock phrase"), ("“{}”", None)])
    def test_a_steady_phrase_is_stock_unless_it_is_cited(self, trace, marks, reason):
        rows = [(f"S{n}", at(days=40 * n), amid(n, marks.format(SAYING))) for n in range(9)]
        assert trace(posts(*rows)).memes["reason"].to_list() == [reason]

    @pytest.mark.parametrize("phrase", ["SIGNED   up", FOOTER, f"Dear reader! {FOOTER}. Bye."])
    def test_ignore_marks_the_users_own(self, trace, phrase):
        rows = [(f"S{n}", at(minutes=n), amid(n, (FOOTER, SAYING)[n % 2])) for n in range(4)]
        study = trace(posts(*rows), ignore=phrase)
        assert dict(study.memes["text", "reason"].rows()) == {SAYING: None, FOOTER: "ignored"}
        assert edges(study) == {("d3", "d1")}

    def test_a_saying_that_spreads_day_by_day_is_no_stock_phrase(self, trace):
        rows = [(f"S{n}", at(days=n), amid(n, SAYING)) for n in range(14)]
        assert trace(posts(*rows)).memes["origin", "boilerplate"].rows() == [("d0", False)]

    def test_ignore_needs_words(self, trace):
        with pytest.raises(retold.InputError, match="has no words"):
            trace(["a"], ignore=[" "])


def test_file_names_in_a_list_of_strings_get_a_warning(trace, tmp_path, caplog):
    (tmp_path / "texts.txt").write_text("one\ntwo\n")
    assert len(trace([tmp_path / "texts.txt"]).documents) == 2
    assert len(trace([str(tmp_path / "texts.txt")]).documents) == 1
    assert "give Path objects" in caplog.text
