import sys
from itertools import pairwise

import polars as pl
import pytest

from retold import InputError, trace
from retold.evaluation.planted import plant_news
from retold.memes.rewording.chance import by_chance
from retold.memes.rewording.link import Stored, link_batch
from retold.memes.rewording.options import MEASURES, Rewording
from retold.runtime.threads import use_threads

INTEL = (
    "The processors were announced in San Jose at the Intel Developer Forum.",
    "The new processor was unveiled at the Intel Developer Forum 2003 in San Jose, Calif.",
)
LIPSTICK = (
    "You can put lipstick on a pig, but it's still a pig.",
    "You can put lipstick on a hog and call it a princess, but it is still a hog.",
)


@pytest.fixture(scope="module")
def news():
    return plant_news(600)


@pytest.fixture(params=MEASURES)
def options(request):
    if request.param == "semantic":
        pytest.importorskip("onnxruntime")
    return Rewording(request.param)


def linked(texts, options=Rewording(), **more):  # noqa: B008
    links = link_batch(options, pl.Series(texts, dtype=pl.String), **more).links
    return set(links.select("b", "a").rows())


def test_rewordings_link_in_a_tiny_corpus(options):
    texts = [*INTEL, *LIPSTICK, "The ferry was delayed at the harbour in the morning."]
    assert linked(texts, options) == {(0, 1), (2, 3)}


@pytest.mark.parametrize("pair", [INTEL, LIPSTICK])
def test_rewordings_link_inside_longer_documents_with_exact_offsets(news, pair):
    texts = news.documents["text"].to_list()
    texts[10] = f"🙂 {texts[10]} {pair[0]}"
    texts[400] = f"{pair[1]}\n\n{texts[400]}"
    links = link_batch(Rewording(), pl.Series(texts)).links.filter(a=400, b=10, a_start=0)
    [(a, a_start, a_end, b, b_start, b_end, _, score)] = links.rows()
    assert (texts[b][b_start:b_end], texts[a][a_start:a_end]) == (pair[0][:-1], pair[1][:-1])
    assert 0.5 < score < 1


@pytest.mark.parametrize(
    ("first", "reworded", "unrelated"),
    [
        (
            "市议会周二宣布港口大桥将关闭到工程师完成检查为止。",
            "港口大桥将继续关闭，直到工程师完成检查，市议会周二宣布。",
            "这家面包店每天早上都会出售新鲜的蛋糕和热咖啡。",
        ),
        (
            "สะพานท่าเรือจะปิดจนกว่าวิศวกรจะตรวจสอบเสร็จ",
            "จนกว่าวิศวกรจะตรวจสอบเสร็จสะพานท่าเรือยังคงปิด",
            "ร้านขนมปังแห่งนี้ขายเค้กสดและกาแฟร้อนทุกเช้า",
        ),
        (
            "Портовый мост закрыли до окончания инженерной проверки.",
            "До окончания проверки инженерами портовый мост закрыт.",
            "Эта пекарня каждое утро продаёт свежие пироги и кофе.",
        ),
    ],
)
def test_any_script(first, reworded, unrelated):
    assert linked([first, unrelated, reworded]) == {(0, 2)}


@pytest.mark.parametrize(
    "texts", [[], [None], ["", " ", ".."], ["Thank you so much."] * 3, [" ".join(INTEL * 2)]]
)
def test_nothing_to_link(texts, options):
    assert linked(texts, options) == set()


def test_copies_link_to_the_first_only():
    assert linked([INTEL[0]] * 2000) == {(0, row) for row in range(1, 2000)}


def test_a_higher_similarity_asks_for_closer_wording():
    texts = [*INTEL, INTEL[0].upper()]
    assert linked(texts) == {(0, 1), (0, 2)}
    assert linked(texts, Rewording(similarity=1)) == {(0, 2)}


def test_a_formula_does_not_chain_its_uses(news):
    places = news.documents["source"].unique(maintain_order=True)
    topics = news.documents["title"]
    formula = "{} today released the following statement on {}."
    texts = [formula.format(places[row % len(places)], topic) for row, topic in enumerate(topics)]
    assert len(linked(texts)) < len(texts) / 20


def test_links_join_planted_copies_and_nothing_else(news):
    bodies = news.documents["text"].str.split("\n\n").list.first()
    ids, meme = news.documents["id"], dict(news.mentions.select("document", "meme").rows())
    pairs = linked(bodies)
    assert all(meme[ids[a]] == meme[ids[b]] for a, b in pairs)
    assert len({later for _, later in pairs}) >= 0.9 * len(news.flow)


def test_batches_and_threads_change_nothing(news, options):
    texts = news.documents["text"].head(150 if options.measure == "semantic" else 600)
    texts = texts.shuffle(seed=0)
    cuts = [0, len(texts) // 2, len(texts) - 20, len(texts)]
    with use_threads(1):
        batches = [link_batch(options, texts[: cuts[1]])]
        statistics = batches[0].statistics
        for start, stop in pairwise(cuts[1:]):
            stored = Stored(statistics, pl.concat(b.sentences for b in batches), texts.gather)
            batches.append(link_batch(options, texts[start:stop], first_row=start, stored=stored))
    with use_threads(3):
        whole = link_batch(options, texts, stored=Stored(statistics))
    assert whole.links.filter(
        pl.col("score") < 1, pl.col("a") >= cuts[1], pl.col("b") < cuts[1]
    ).height
    assert pl.concat(batch.links for batch in batches).equals(whole.links)
    assert pl.concat(batch.sentences for batch in batches).equals(whole.sentences)


def test_translation_credits_swaps_that_the_corpus_makes():
    texts, rows = [], []
    for colour in ("red", "green", "blue", "grey", "white", "black"):
        pair = [f"The {colour} {boat} left at noon." for boat in ("ferry", "vessel")]
        rows.append((len(texts) + 1, 0, len(pair[1]), len(texts), 0, len(pair[0]), 0.8))
        texts += pair
    schema = ["a", "a_start", "a_end", "b", "b_start", "b_end", "score"]
    passages = pl.DataFrame(rows, schema=schema, orient="row")
    texts += [
        f"Engineers inspected a damaged {boat} near Kelmarsh." for boat in ("ferry", "vessel")
    ]
    plain, translated = (
        link_batch(Rewording(measure), pl.Series(texts), passages=passages)
        for measure in ("idf", "translation")
    )
    assert translated.statistics["translations"]["probability"].to_list() == [6 / 8] * 2
    before, after = (batch.links.filter(a=13)["score"].item() for batch in (plain, translated))
    assert after == pytest.approx(before + 6 / 8 * (1 - before), abs=0.02)


def test_chance_phrases_are_those_made_of_common_parts(news):
    stock, slogan = (
        "it is one of the best in the town",
        "purple herons guard every old lighthouse on this coast",
    )
    filler = [
        f"{title} it is one of the {number} best in the {title} town"
        for number, title in enumerate(news.documents["title"])
    ]
    phrases = [stock, stock, slogan, slogan]
    texts = pl.Series(
        [*phrases, *filler, *(f"{slogan} {title}" for title in news.documents["title"])]
    )
    statistics = link_batch(Rewording(), texts).statistics
    passages = pl.DataFrame(
        {"a": [1, 3], "b": [0, 2], "a_start": 0, "a_end": [len(stock), len(slogan)], "words": 9}
    ).with_columns(score=1.0)

    def marks(length, min_words):
        lengths = pl.repeat(length, len(texts), eager=True).to_numpy()
        return by_chance(passages, texts, lengths, statistics, min_words).tolist()

    assert marks(length=100, min_words=8) == [True, False]
    assert marks(length=10, min_words=8) == marks(length=100, min_words=3) == [False, False]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"measure": "cosine"}, "Choose from: idf"),
        ({"similarity": 80}, "from 0 to 1"),
        ({"similarity": float("nan")}, "from 0 to 1"),
        ({"model": "folder"}, "--rewording semantic"),
    ],
)
def test_bad_options(arguments, message):
    with pytest.raises(InputError, match=message):
        Rewording(**arguments)


def test_the_semantic_measure_names_its_missing_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(InputError, match=r"retold\[semantic\]"):
        linked(INTEL, Rewording("semantic"))


def test_a_model_loads_from_a_folder_or_says_why_not(tmp_path):
    pytest.importorskip("onnxruntime")
    from huggingface_hub import hf_hub_download

    options = Rewording("semantic", model=str(tmp_path))
    with pytest.raises(InputError, match="must hold"):
        linked(INTEL, options)
    for name, source in [("tokenizer.json",) * 2, ("model.onnx", "onnx/model_quantized.onnx")]:
        (tmp_path / name).symlink_to(hf_hub_download("Xenova/all-MiniLM-L6-v2", source))
    assert linked(INTEL, options) == {(0, 1)}
    (tmp_path / "model.onnx").unlink()
    (tmp_path / "model.onnx").write_text("not a model")
    with pytest.raises(InputError, match="not a sentence model"):
        linked(INTEL, options)
    with pytest.raises(InputError, match="is not a folder"):
        linked(INTEL, Rewording("semantic", model=str(tmp_path / "no" / "such")))


def test_a_trace_makes_one_meme_of_each_rewording(news, tmp_path):
    study = trace([*INTEL, *LIPSTICK, *news.documents["text"]], tmp_path / "study")
    held = study.mentions.join(study.documents, left_on="document", right_on="id")
    memes = held.join(study.memes.filter(boilerplate=False), on="meme", how="semi")
    groups = [set(texts) for texts in memes.group_by("meme").agg("text")["text"]]
    assert set(INTEL) in groups
    assert set(LIPSTICK) in groups
