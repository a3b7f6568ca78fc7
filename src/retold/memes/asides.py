"""Memes that are no boilerplate, but that nobody would want in the top list."""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

from retold.memes.corpus import DAY, EARLIEST
from retold.memes.rewording.frames import WORDS
from retold.memes.spans import cut_spans
from retold.runtime.arrays import Bools
from retold.runtime.threads import run_tasks
from retold.runtime.together import together

_SAMPLE_CHARACTERS, _SAMPLE_VARIANTS = 400, 12
_SHORTEST_LIST = 8
_FEWEST_FORMS, _BLOCK = 5, 256
_FEWEST_VOICES = 4
_SLOW, _AGES = 14 * DAY, 3 * 365 * DAY
_MOST, _TABLE = 0.7, 0.25
# A figure, a word, or the end of a sentence with the capital that follows it.
_TOKEN = r"\d+(?:[.,/]\d+)*|[.!?\n]\W*\p{Lu}\w*|\w+"


def _count(pattern: str) -> pl.Expr:
    return pl.col("text").str.head(_SAMPLE_CHARACTERS).str.count_matches(pattern)


def _is_name() -> pl.Expr:
    """Many capitals make a title or an address, unless a sentence is built around a few names."""
    capitals, plain = _count(r"(?-u:\b)\p{Lu}\p{Ll}"), _count(r"\s\p{Ll}{4}")
    names = _count(r"(?:\p{Lu}[\w.]* )*\p{Lu}\p{Ll}\w*")
    listing = (_count(r"[,;]\s+\p{Lu}") >= _SHORTEST_LIST) & (capitals > 4 * plain)
    return listing | (pl.col("minor") & (capitals > 2 * plain) & ((plain < 4) | (names > plain)))


def _is_slow(memes: pl.DataFrame, holders: pl.DataFrame, corpus: pl.DataFrame) -> Bools:
    """Whether each meme is dated, and no two weeks hold half of it."""
    opens, owners = corpus["opens"].to_numpy()[holders["row"]], holders["meme"].to_numpy()
    opens, owners = opens[opens > EARLIEST], owners[opens > EARLIEST]
    dated = np.bincount(owners, minlength=len(memes))
    later = np.arange(owners.size) + dated[owners] // 2
    within = later < dated.cumsum()[owners]
    quick = opens[later[within]] - opens[within] <= _SLOW
    return (dated > 0) & (np.bincount(owners[within][quick], minlength=len(memes)) == 0)  # type: ignore[no-any-return]


def _list_words(variants: pl.DataFrame, texts: pl.Series) -> pl.DataFrame:
    """List each wording's distinct words, as `token`, with how many `wordings` have the word."""
    wordings = cut_spans(texts, variants).str.head(_SAMPLE_CHARACTERS)
    return (
        variants.select("meme", "variant", token=("." + wordings).str.extract_all(_TOKEN))
        .explode("token")
        .with_columns(word=pl.col("token").str.extract(r"\w.*", 0).str.to_lowercase())
        .unique(["meme", "variant", "word"], keep="first")
        .with_columns(wordings=pl.len().over("meme", "word"))
    )


def _compare_wordings(
    chosen: pl.Series,
    variants: pl.DataFrame,
    texts: pl.Series,
    measure: Callable[[pl.DataFrame], pl.DataFrame],
) -> pl.DataFrame:
    """Measure the words of the chosen memes' first wordings, a block of memes at a time."""
    sample = variants.filter(chosen.gather(variants["meme"]), pl.col("variant") < _SAMPLE_VARIANTS)
    blocks = sample.with_columns(block=pl.col("meme").rle_id() // _BLOCK).partition_by("block")
    return pl.concat(
        run_tasks(lambda block: measure(_list_words(block, texts)), blocks or [sample])
    )


def _filled_in(words: pl.DataFrame) -> pl.DataFrame:
    """Say of each meme how its wordings differ, by the words that only one of them has.

    `named` and `figured` are the shares of wordings with a name or figure, or a figure, of their
    own. `particular` is the share of all such words that are names or figures. `numeric` is the
    share of figures among all words.
    """
    token, figure, particular = pl.col("token"), pl.col("figure"), pl.col("particular")
    own, numeric = pl.col("wordings") == 1, token.str.contains(r"\A\d")
    return (
        words.with_columns(
            own=own,
            numeric=numeric,
            figure=own & numeric,
            particular=own & token.str.contains(r"\A[\d\p{Lu}]"),
        )
        .group_by("meme")
        .agg(
            named=pl.col("variant").filter(particular).n_unique() / pl.n_unique("variant"),
            figured=pl.col("variant").filter(figure).n_unique() / pl.n_unique("variant"),
            particular=particular.sum() / pl.sum("own"),
            numeric=pl.mean("numeric"),
        )
    )


def _find_templates(
    memes: pl.DataFrame, slow: Bools, variants: pl.DataFrame, texts: pl.Series
) -> pl.Series:
    """List the forms that each document fills in with its own names or figures.

    Many sources that fill in one form at once are a campaign. So it takes a slow spread, or a
    single source. And many sources that send nothing but the form are one at any pace, as in spam.
    """
    documents, alone = pl.col("documents"), pl.col("voices") == 1
    varied = (documents >= _FEWEST_FORMS) & (pl.col("variants") >= _MOST * documents)
    mailed = (pl.col("sources") >= _FEWEST_FORMS) & (pl.col("words") >= _MOST * pl.col("extent"))
    chosen = memes.select(varied & (pl.Series(slow) | alone) & ~mailed).to_series()
    forms = _compare_wordings(chosen, variants, texts, _filled_in)
    gradual = pl.Series(slow[forms["meme"]])
    named = (pl.col("named") >= _MOST) & (pl.col("particular") >= 0.4) & gradual
    figured = (pl.col("figured") >= 0.5) & (pl.col("particular") >= 0.25)
    table = (pl.col("numeric") >= _TABLE) & (memes["voices"][forms["meme"]] == 1)
    return forms.filter(named | figured | table)["meme"]


def _in_common(words: pl.DataFrame) -> pl.DataFrame:
    """Count the `capitals` and `plain` words among those that half of a meme's wordings have."""
    common = words.filter(2 * pl.col("wordings") >= pl.n_unique("variant").over("meme"))

    def count(pattern: str) -> pl.Expr:
        return pl.col("word").filter(pl.col("token").str.contains(pattern)).n_unique()

    return common.group_by("meme").agg(
        capitals=count(r"\A\p{Lu}\p{Ll}"), plain=count(r"\A\p{Ll}{4}")
    )


def _find_roll_calls(memes: pl.DataFrame, variants: pl.DataFrame, texts: pl.Series) -> pl.Series:
    """List the memes whose wordings name the same people or bodies, but say different things."""
    varied = (memes["voices"] >= _FEWEST_VOICES) & (memes["variants"] >= _MOST * memes["documents"])
    counts = _compare_wordings(varied & memes["minor"], variants, texts, _in_common)
    plain = pl.col("plain")
    return counts.filter(plain < 3, pl.col("capitals") > 3 * plain + 3)["meme"]


def set_aside(
    memes: pl.DataFrame,
    holders: pl.DataFrame,
    variants: pl.DataFrame,
    corpus: pl.DataFrame,
    texts: pl.Series,
) -> pl.Series:
    """Give the reason to leave each meme out, or null. A `minor` one is little of its documents."""
    slow = _is_slow(memes, holders, corpus)
    first, last = (corpus["opens"].gather(memes[end]) for end in ("first_row", "last_row"))
    idioms = memes["minor"] & (memes["words"] <= WORDS) & pl.Series(slow) & (last - first > _AGES)
    parts = (memes["words"] >= 2 * _SHORTEST_LIST) & (memes["words"] < _MOST * memes["extent"])
    suspects = memes.select("text", "minor").with_row_index().filter(memes["minor"] | parts)
    templates, names, roll_calls = together(
        partial(_find_templates, memes, slow, variants, texts),
        partial(suspects.filter, _is_name()),
        partial(_find_roll_calls, memes, variants, texts),
    )
    return (
        pl.repeat(None, len(memes), dtype=pl.String, eager=True)
        .scatter(idioms.arg_true(), "idiom")
        .scatter(templates.sort(), "template")
        .scatter(names["index"], "name")
        .scatter(roll_calls.sort(), "name")
    )
