"""Tell footers, signatures and stock phrases from text that spreads.

The mark needs positive evidence: a passage must recur in documents that are otherwise unrelated,
and do so at their edges or steadily over time. A missing source or time is no evidence.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl

from retold.memes.census import Census
from retold.memes.corpus import DAY, EARLIEST, facts
from retold.memes.quoting import is_cited
from retold.memes.rewording.chance import has_own_word
from retold.memes.rewording.frames import WORDS
from retold.memes.rewording.rarity import Statistics
from retold.memes.spans import Spans, covered_share, cut_spans
from retold.runtime.together import together
from retold.text.words import folded_texts

REASONS = pl.Enum(["ignored", "signature", "footer", "stock phrase"])

_HOUR = DAY // 24
_FEW_WORDS, _SHORT_PHRASE, _PHRASE = 9, 12, 15
_WEEKS = 21 * DAY  # News can take this long to reach everyone.
_COMMON, _MANY = 12, 30
_VERBATIM = 0.92
_EDGE_CHARACTERS = 80
_NOTICE = (
    r"(?i)©|copyright\W+(?:c\W+)?\d{4}|rights\s+reserved|unsubscribe|intended\s+recipient"
    r"|\Asent from my|rechte\s+vorbehalten|droits\s+réservés|derechos\s+reservados|права\s+защищены"
)


def _settings(mentions: pl.DataFrame, census: Census, corpus: pl.DataFrame) -> pl.DataFrame:
    """A setting is a document that holds the meme, and is otherwise unlike any before it."""
    rest = pl.col("length") - pl.col("words")
    margin = pl.min_horizontal(pl.col("start") - pl.col("head"), pl.col("tail") - pl.col("end"))
    shared = census.shared.gather(mentions["row"])
    mentions = mentions.with_columns(shared, *facts(corpus, mentions["row"], "length")).filter(
        rest >= 4, 4 * rest >= pl.col("words"), 2 * (pl.col("shared") - pl.col("words")) < rest
    )
    memes = mentions["meme"].to_numpy()
    mentions = mentions.filter(np.bincount(memes)[memes] >= 3)
    known = facts(corpus, mentions["row"], "opens", "source", "head", "tail")
    return (
        mentions.with_columns(*known, order=census.order.gather(mentions["row"]))
        .lazy()
        .with_columns(
            edge=margin <= (0.15 * pl.col("tail")).clip(None, _EDGE_CHARACTERS),
            minor=rest >= pl.col("words"),
        )
        .group_by("meme", "row")
        .agg(pl.max("edge", "minor", "words", "score", "opens", "order", "source"))
        .filter(pl.len().over("meme") >= 3)
        .collect()
    )


def _burst_window(census: Census) -> int:
    """A tenth of the time that the corpus covers, from an hour to two weeks."""
    return int(np.clip(census.period / 10, _HOUR, 14 * DAY))


def _timing(settings: pl.DataFrame, census: Census) -> pl.DataFrame:
    """Whether half of a meme falls in one burst, and how widely the middle 80% is spread."""
    timed = settings.filter(pl.col("opens") > EARLIEST).sort("meme", "opens", "order")
    memes = timed["meme"].to_numpy()
    count = pl.lit(pl.Series(np.bincount(memes)[memes]))
    position = pl.lit(pl.Series(np.arange(memes.size) - np.searchsorted(memes, memes)))
    half_on = pl.int_range(pl.len()) + (count // 2).clip(None, count - 1 - position)
    timed = timed.with_columns(
        half=pl.when(position + count // 2 < count).then(
            pl.col("opens").gather(half_on) - pl.col("opens")
        ),
        middle=position.is_between(count // 10, count - 1 - count // 10),
    )

    def spread(column: str) -> pl.Expr:
        return pl.when("middle").then(column).max() - pl.when("middle").then(column).min()

    return timed.group_by("meme").agg(
        timed=pl.len(),
        stragglers=((pl.col("opens") - pl.median("opens")).abs() > 60 * DAY).sum(),
        burst=pl.min("half") <= _burst_window(census),
        duration=spread("opens"),
        coverage=spread("order") / max(1, census.dated),
    )


def _gather_signs(mentions: pl.DataFrame, census: Census, corpus: pl.DataFrame) -> pl.DataFrame:
    settings = _settings(mentions, census, corpus)
    memes = settings.group_by("meme").agg(
        pl.median("words"),
        pl.sum("minor"),
        verbatim=(pl.col("score") >= _VERBATIM).mean() >= 0.5,
        settings=pl.len(),
        edge=pl.mean("edge") >= 0.7,
        sourced=pl.count("source"),
        sources=pl.col("source").drop_nulls().n_unique(),
    )
    # A text that mostly travels alone is no footer, even if some have put words before it.
    sizes = pl.Series(np.bincount(mentions["meme"].to_numpy())).gather(memes["meme"])
    memes = memes.filter(4 * pl.col("settings") >= sizes)
    return memes.join(_timing(settings, census), on="meme", how="left")


def _is_habit() -> pl.Expr:
    return (pl.col("sources") > 0) & (pl.col("sourced") >= 2.5 * pl.col("sources"))


def _is_occasional(documents: int) -> pl.Expr:
    """Whether a phrase is used as a saying is: now and then, by one source after another."""
    settings, words = pl.col("settings"), pl.col("words")
    seldom = (settings < min(_MANY, documents / 10)) & (words <= _PHRASE) & ~pl.col("edge")
    return ~_is_habit() & (seldom | (words <= WORDS))


def _reason(documents: int) -> pl.Expr:
    settings, sources, words = pl.col("settings"), pl.col("sources"), pl.col("words")
    duration = pl.col("duration")
    timed = 2 * pl.col("timed").fill_null(0) > settings
    burst = timed & pl.col("burst")
    throughout = timed & ~burst & (pl.col("coverage") >= 0.5)
    lasting = timed & ~burst & (duration >= 60 * DAY)
    steady = lasting | (throughout & (duration >= 3 * DAY))
    habit = _is_habit()

    campaign = burst & (sources >= 3)
    signature = pl.col("edge") & habit & ~campaign & ((pl.col("minor") >= 3) | (settings >= 8))
    # Within a day or two, many sources with one ending are a campaign, unless most text has it.
    everywhere = throughout & ((sources == 0) | (settings >= max(20, documents / 3)))
    footer = pl.col("edge") & (settings >= 10) & (~timed | steady | everywhere)
    lingering = (pl.col("stragglers") >= 4) & (duration >= 180 * DAY)
    # Text that changes a little with every telling is being retold, however slowly.
    fixed = pl.col("verbatim") | (words <= _FEW_WORDS)
    stock = fixed & (
        ((words <= _SHORT_PHRASE) & (settings >= 4) & (lasting | lingering))
        | (steady & habit & (settings >= 8))
        | (
            steady
            & (duration >= _WEEKS)
            & (settings >= pl.when(words <= _PHRASE).then(8).otherwise(_MANY))
        )
    )
    reason = pl.when(signature).then(pl.lit("signature")).when(footer).then(pl.lit("footer"))
    return reason.when(stock).then(pl.lit("stock phrase")).cast(REASONS)


def _notices(mentions: pl.DataFrame, signs: pl.DataFrame, texts: pl.Series) -> pl.DataFrame:
    """At the edge of unrelated documents, a legal notice needs no other evidence."""
    edges = mentions.filter(pl.col("meme").is_in(signs.filter("edge")["meme"].implode()))
    sample = edges.filter(pl.int_range(pl.len()).over("meme") < 3, pl.col("words") <= 100)
    notices = sample.filter(cut_spans(texts, sample).str.contains(_NOTICE))
    return notices.select(pl.col("meme").unique(), reason=pl.lit("footer", REASONS))


def _riders(mentions: pl.DataFrame, marked: pl.DataFrame) -> pl.DataFrame:
    """Text that a few times stands before a common footer is not a longer footer."""
    held = mentions.join(marked, on="meme")
    few = pl.col("settings") < _COMMON
    rare = held.filter(few)
    shares = rare.select(
        "meme", share=covered_share(Spans.of(rare), Spans.of(held.filter(~few))) > 0.25
    )
    return shares.group_by("meme").mean().filter(pl.col("share") >= 0.5)


def _sayings(
    mentions: pl.DataFrame, marked: pl.DataFrame, texts: pl.Series, statistics: Statistics
) -> pl.DataFrame:
    """A phrase that is cited, or has a word of its own, is a saying however steadily it recurs."""
    stock = pl.col("reason") == "stock phrase"
    suspects = marked.filter(stock | "occasional").select("meme", "occasional", stock=stock)
    sample = mentions.join(suspects, on="meme", maintain_order="left")
    sample = sample.with_columns(uses=pl.len().over("meme"))
    sample = sample.filter(pl.int_range(pl.len()).over("meme") < 20)
    own = has_own_word(cut_spans(texts, sample), sample["uses"].to_numpy(), statistics)
    signs = sample.select(
        "meme",
        cited=pl.col("stock") & is_cited(texts, sample),
        coined=pl.col("occasional") & pl.Series(own),
    )
    return signs.group_by("meme").mean().filter(pl.max_horizontal("cited", "coined") >= 0.5)


def _fold(texts: pl.Series) -> pl.Series:
    return " " + folded_texts(texts) + " "


def _ignored(mentions: pl.DataFrame, texts: pl.Series, phrases: Sequence[str]) -> pl.DataFrame:
    """Find the memes that mostly lie in one of the phrases, or are little more than one."""
    wording = _fold(cut_spans(texts, mentions))
    hit = pl.lit(False)
    for phrase in _fold(pl.Series(phrases, dtype=pl.String)):
        unspaced = len(phrase) > 2 and phrase[1] >= "\u0e00"  # Thai, Chinese and the like.
        holds = pl.col("wording").str.contains(phrase.strip() if unspaced else phrase, literal=True)
        small = pl.col("wording").str.len_chars() <= max(400, 3 * len(phrase))
        inside = pl.lit(phrase).str.contains(pl.col("wording").str.strip_chars(), literal=True)
        hit |= (holds & small) | inside
    hits = mentions.select("meme", wording=wording).select("meme", hit=hit)
    memes = hits.group_by("meme").agg(pl.mean("hit")).filter(pl.col("hit") >= 0.5)
    return memes.select("meme", reason=pl.lit("ignored", REASONS))


def mark_boilerplate(
    mentions: pl.DataFrame,
    census: Census,
    corpus: pl.DataFrame,
    texts: pl.Series,
    ignore: Sequence[str],
    statistics: Statistics,
) -> pl.DataFrame:
    """List the memes that are boilerplate, each with its `reason`."""
    signs = _gather_signs(mentions, census, corpus)
    marked = signs.select(
        "meme",
        "settings",
        reason=_reason(census.documents),
        occasional=_is_occasional(census.documents),
    ).drop_nulls()
    sayings, notices, riders = together(
        partial(_sayings, mentions, marked, texts, statistics),
        partial(_notices, mentions, signs, texts),
        partial(_riders, mentions, marked),
    )
    cleared = pl.concat([sayings["meme"], riders["meme"]])
    marked = marked.filter(~pl.col("meme").is_in(cleared.implode())).select("meme", "reason")
    ignored = [_ignored(mentions, texts, ignore)] if ignore else []
    marked = pl.concat([*ignored, marked, notices])
    return marked.unique("meme", keep="first").sort("meme")
