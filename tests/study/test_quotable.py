"""What would embarrass a reporter who quoted the top list."""

import shutil
from itertools import permutations
from pathlib import Path

import pytest

import retold
from retold.study.folder import Snapshot
from retold.study.lookup import Shingles
from tests.memes.rewording.uses import LIPSTICK, UNRELATED
from tests.study.posts import FOOTER, SAYING, amid, at, edges, filler, holders, posts

PAGE = """<!DOCTYPE html><html><head><style>body {{ margin: 0; font: 12px Arial, serif }}</style>
<script>window.onload = function () {{ track("page view", document.title, new Date()) }}</script>
</head><body><div class="container main content"><p style="margin: 0">{}</p></div></body></html>"""
PLACES = ["Oregon", "Utah", "Maine", "Texas", "Ohio", "Iowa", "Idaho", "Nevada"]


@pytest.fixture
def trace(tmp_path):
    return lambda data, **options: retold.trace(data, tmp_path / "study", **options)


def spread(texts, **step):
    """Each text from a source of its own, a step after the one before."""
    times = (at(**{unit: n * size for unit, size in step.items()}) for n in range(len(texts)))
    return posts(*((f"S{n}", *row) for n, row in enumerate(zip(times, texts, strict=True))))


@pytest.mark.parametrize("escape", [{}, {ord("<"): "&lt;", ord(">"): "&gt;"}])
def test_shared_markup_is_no_meme_and_hides_none(trace, escape):
    pages = [PAGE.format(text).translate(escape) for text in (*UNRELATED[:5], SAYING)]
    study = trace(spread([*pages, SAYING], hours=1))
    assert study.memes["text", "documents"].rows() == [(SAYING, 2)]


@pytest.mark.parametrize("memes", ["both", "shingles"])
def test_a_short_repost_is_linked_to_its_text(trace, memes):
    texts = ["vote early", "RT @A: vote early", "RT @B: RT @A: Vote early!", "RT @A: stay home"]
    study = trace(spread(texts, minutes=1), memes=memes)
    assert study.memes["text", "origin"].rows() == [("vote early", "d0")]
    assert study.mentions["quoted"].to_list() == [False, True, True]


def test_replies_to_one_post_do_not_borrow_from_each_other(trace):
    opening = "On Friday, 1 March 2024 at 09:00, Ann Lee <ann.lee@example.org> wrote:"
    replies = [f"{opening}\n> {SAYING}\n\n{filler(n)}" for n in range(3)]
    study = trace(spread([SAYING, *replies], hours=1))
    assert study.memes["text", "origin"].rows() == [(SAYING, "d0")]
    assert edges(study) == {("d1", "d0"), ("d2", "d0"), ("d3", "d0")}


@pytest.mark.parametrize(
    "texts",
    [
        ["Acme rose 5 percent in early trading", "Globex fell 9 percent in early trading"],
        [f"{name} moved {n} percent in early trading" for n, name in enumerate(["IBM", "AMD"])],
        [
            f"{name} {verb} {n} percent in early trading"
            for n, (name, verb) in enumerate(
                [("Acme", "rose"), ("Globex", "fell"), ("Initech", "gained"), ("Umbrella", "lost")]
            )
        ],
        [
            "Acme rose 5 percent in trading on Tuesday",
            "Globex fell 9 percent in trading on Tuesday",
        ],
        ["Acme shares rose in early trading", "Globex shares fell in early trading"],
        [
            "Thank you very much for your help with this.",
            "Thank you very much for your time today.",
        ],
        [
            "The company said on Monday that it would cut jobs.",
            "A bank said on Monday that it would move.",
        ],
    ],
)
def test_one_form_of_words_about_two_things_is_no_meme(trace, texts):
    assert trace([*texts, *UNRELATED]).memes.is_empty()


def test_a_changed_figure_is_still_the_same_meme(trace):
    texts = [f"Acme shares {verb} percent in early trading" for verb in ("rose 5", "jumped 6")]
    assert trace([*texts, *UNRELATED]).memes["documents"].to_list() == [2]


def test_a_near_copy_does_not_hide_a_rewording(trace):
    texts = [
        "市长表示：“港口大桥将继续关闭，直到工程师完成检查为止。”",
        "据报道，港口大桥将继续关闭，直到工程师完成检查为止。市民很不满。",
        "港口大桥在工程师完成检查之前将继续关闭。",
    ]
    assert trace(texts).memes["documents"].to_list() == [3]


@pytest.mark.parametrize(("step", "reason"), [({"days": 7}, "template"), ({"hours": 1}, None)])
def test_a_form_is_a_template_unless_many_fill_it_in_at_once(trace, step, reason):
    form = (
        "she is a {} graduate of the university of {} with a degree in law and a second in history"
    )
    texts = [amid(n, form.format(1990 + n, place)) for n, place in enumerate(PLACES)]
    assert trace(spread(texts, **step)).memes["reason"].to_list() == [reason]


@pytest.mark.parametrize(("senders", "reason"), [(8, None), (1, "template"), (0, "template")])
def test_a_form_that_many_send_as_their_whole_text_is_a_campaign(trace, senders, reason):
    form = "we could not deliver parcel {} to your home in {} so pay the small fee within two days"
    mails = spread([form.format(7100 + n, place) for n, place in enumerate(PLACES)], days=7)
    mails = {8: mails, 1: mails.with_columns(source=0), 0: mails.drop("source")}[senders]
    assert trace(mails).memes["reason"].to_list() == [reason]


@pytest.mark.parametrize(("one_source", "reason"), [(True, "template"), (False, None)])
def test_a_table_of_figures_is_a_template_if_one_source_posts_it(trace, one_source, reason):
    form = "winter wheat closed at {} for May and {} for July, {} for September, up 2 on 1987"
    texts = [amid(n, form.format(*prices)) for n, prices in enumerate(permutations("678"))]
    documents = spread(texts, days=7)
    study = trace(documents.with_columns(source=0) if one_source else documents)
    assert study.memes["reason"].to_list() == [reason]


def test_a_whole_sentence_is_shown_before_an_earlier_scrap(trace):
    sentence = SAYING.capitalize().replace("survey", "study")
    texts = [f"{filler(0)[:-1]} {SAYING} {filler(1).lower()}", amid(2, sentence)]
    assert trace(spread(texts, hours=1)).memes["text"].to_list() == [sentence]


def test_trimming_a_footer_cuts_no_word(trace):
    texts = [f"{filler(n)}\n{FOOTER}" for n in range(20)]
    claim = "Ten old piers of the bay bridge are sinking quickly"
    texts += [f"{filler(100 + n)} {claim}\n{FOOTER[:-5]}" for n in range(3)]
    study = trace(spread(texts, days=1).with_columns(source=0))
    [found] = study.memes.filter(boilerplate=False)["text"]
    assert f"{claim} ".startswith(f"{found} ")


def test_a_slow_meme_whose_plain_words_change_is_no_template(trace):
    words = SAYING.split()
    wordings = [
        " ".join([*words[: n + 5], f"word{chr(97 + n)}", *words[n + 6 :]]) for n in range(6)
    ]
    study = trace(spread([amid(n, text) for n, text in enumerate(wordings)], days=7))
    assert study.memes["documents", "rank"].rows() == [(6, 1)]


def test_a_long_list_of_signatories_is_not_ranked(trace):
    names = ", ".join(f"{filler(n, 1)[:-1]} {filler(100 + n, 1)[:-1]}" for n in range(40))
    study = trace(spread([amid(n, names) for n in range(3)], hours=1))
    assert study.memes["reason", "rank"].rows() == [("name", None)]


@pytest.mark.parametrize(("claim", "reason"), [("", "name"), (" must leave their posts", None)])
def test_sentences_that_share_only_a_roll_of_names_are_not_ranked(trace, claim, reason):
    names = "Harbour Master Ann Lee, Chief Engineer Tom Vale and Ferry Warden Ida Moss"
    texts = [
        f"{filler(n, 100)} {filler(10 + n, 4)[:-1]} {names}{claim} {filler(20 + n, 3).lower()}"
        for n in range(5)
    ]
    study = trace(spread(texts, hours=1), memes="sentences", similarity=0.1)
    assert study.memes["documents", "reason"].rows() == [(5, reason)]


def test_a_sentence_about_a_long_name_is_ranked(trace):
    text = (
        "The Ann Lee Harbour Bridge Repair Act will restore every promise of the Old Ferry Fund Act"
    )
    study = trace(spread([amid(n, text) + filler(n, 60) for n in range(3)], hours=1))
    assert study.memes["rank"].to_list() == [1]


@pytest.mark.parametrize(
    "uses",
    [[use for use in LIPSTICK if len(use) > 30], [LIPSTICK[0][:-1]] * 8],
    ids=["reworded", "copied"],
)
@pytest.mark.parametrize(("one_source", "boilerplate"), [(False, False), (True, True)])
def test_a_steady_saying_is_boilerplate_only_as_a_habit(trace, uses, one_source, boilerplate):
    texts = [filler(n, 60) for n in range(120)]
    for n, use in enumerate(uses):
        texts[10 * n] = amid(n, use)
    documents = spread(texts, days=3)
    study = trace(documents.with_columns(source=0) if one_source else documents)
    assert study.memes["documents", "boilerplate"].rows() == [(len(uses), boilerplate)]


def test_a_saying_that_is_always_around_is_an_idiom(trace):
    uses = [amid(n, use) for n, use in enumerate(LIPSTICK)]
    assert trace(spread(uses, days=150)).memes["reason", "boilerplate"].rows() == [("idiom", False)]


def test_a_legal_notice_needs_only_three_documents(trace):
    notice = "Copyright 2024 Wire Service. This material may not be published or redistributed"
    study = trace(spread([f"{text} {notice}." for text in UNRELATED[:3]], hours=1))
    assert study.memes["text", "reason"].rows() == [(notice, "footer")]


@pytest.mark.parametrize(("days", "origin"), [(2, "d0"), (9, "d2")])
def test_an_older_story_with_some_of_the_words_is_not_the_origin(trace, days, origin):
    older = "Angry commuters open a barrel of rotten herring on ministers over ferry prices"
    newer = "Wow! Judge Kelmarsh just opened a barrel of rotten herring on crooked ministers"
    rows = [(f"Old {n}", at(days=-days, hours=n), older) for n in range(2)]
    study = trace(posts(*rows, *((f"S{n}", at(minutes=n), newer) for n in range(9))))
    assert study.memes["origin"][0] == origin
    assert "d10" in holders(study, study.memes["meme"][0])


def test_a_format_1_study_still_finds_texts_and_lends_its_statistics(trace, tmp_path):
    old = shutil.copytree(Path(__file__).parent / "format_1", tmp_path / "old")
    assert Shingles.read(Snapshot(old)).candidates(SAYING)["row"].to_list() == [0, 1]
    assert trace([SAYING, SAYING], statistics=old).memes["documents"].to_list() == [2]
