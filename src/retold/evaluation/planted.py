"""An invented news cycle in which it is known who copied what from whom."""

from datetime import UTC, datetime
from math import isqrt
from typing import NamedTuple

import numpy as np
import polars as pl

from retold.evaluation import vocabulary
from retold.evaluation.prose import Writer
from retold.runtime.arrays import Ids
from retold.runtime.errors import require_range

_START = datetime(2024, 3, 1, tzinfo=UTC)
_MINUTES = 30 * 24 * 60
_MEAN_LAG_MINUTES = 9 * 60
_LARGEST_MEME = 60
_SHARE_WITH_MEME = 0.4
_SHARE_WITH_FOOTER = 0.7
_SHARE_QUOTED = 0.3


class PlantedNews(NamedTuple):
    documents: pl.DataFrame  # id, time, source, title, text
    memes: pl.DataFrame  # meme, text, origin, documents
    mentions: pl.DataFrame  # meme, document, start, end, origin (whether it is the first)
    flow: pl.DataFrame  # document, borrows_from
    footers: pl.DataFrame  # document, start, end


class _Mention(NamedTuple):
    meme: int
    parent: int | None
    outlet: int
    minute: int
    wording: Ids


def plant_news(documents: int = 3000, *, mutation: float = 0.15, seed: int = 0) -> PlantedNews:
    """Write posts, of which two in five carry a meme.

    Each copy is later than its parent, stands in another outlet, and changes the share `mutation`
    of its parent's words. Changes therefore pile up along a line of copies.
    """
    require_range("documents", documents, 10)
    require_range("mutation", mutation, 0, 1)
    require_range("seed", seed, 0)
    random = np.random.default_rng(seed)
    writer = Writer(random)
    outlets = _name_outlets(random, max(8, min(isqrt(documents), 2000)))
    mentions = _spread(random, writer, int(documents * _SHARE_WITH_MEME), len(outlets), mutation)
    posts = _schedule(random, writer, mentions, documents, outlets)
    return _tabulate(_write_posts(random, writer, posts))


def _name_outlets(random: np.random.Generator, count: int) -> pl.DataFrame:
    towns = random.choice(vocabulary.WORD_CLASSES["place"].split(), count, replace=False)
    names = [f"{town} {random.choice(vocabulary.MASTHEADS)}" for town in towns]
    footers = [random.choice(vocabulary.FOOTERS).format(outlet=name) for name in names]
    return pl.DataFrame({"source": names, "footer": footers})


def _spread(
    random: np.random.Generator, writer: Writer, total: int, outlets: int, mutation: float
) -> list[_Mention]:
    """Grow a tree of copies for each meme. A few outlets start most of them."""
    sizes = np.minimum(2 + 4 * random.pareto(1.2, total), _LARGEST_MEME).astype(int)
    sizes = np.diff(np.unique(np.minimum(np.cumsum(sizes), total)), prepend=0)
    sizes = sizes[sizes > 1]
    clout = 1 / np.arange(1, outlets + 1)
    starters = random.choice(outlets, sizes.size, p=clout / clout.sum())
    mentions: list[_Mention] = []
    for meme, saying in enumerate(writer.draw_unique(vocabulary.SAYINGS, sizes.size)):
        first = len(mentions)
        minute = int(random.integers(_MINUTES))
        mentions.append(_Mention(meme, None, int(starters[meme]), minute, saying))
        for copies in range(1, sizes[meme]):
            # Early posts have had longer to be read, so they are copied more.
            parent = first + int(copies * random.random() ** 2)
            copied = mentions[parent]
            outlet = (copied.outlet + int(random.integers(1, outlets))) % outlets
            minute = copied.minute + 2 + int(random.exponential(_MEAN_LAG_MINUTES))
            wording = writer.mutate(copied.wording, mutation)
            mentions.append(_Mention(meme, parent, outlet, minute, wording))
    return mentions


def _schedule(
    random: np.random.Generator,
    writer: Writer,
    mentions: list[_Mention],
    documents: int,
    outlets: pl.DataFrame,
) -> pl.DataFrame:
    """Give every post its outlet, time and id, in time order."""
    memes, parents, outlet, minute, wordings = zip(*mentions, strict=True)
    planted = pl.DataFrame({"meme": memes, "parent": parents, "outlet": outlet, "minute": minute})
    plain = documents - len(mentions)
    others = {
        "outlet": random.integers(len(outlets), size=plain),
        "minute": random.integers(_MINUTES, size=plain),
    }
    posts = pl.concat(
        [planted.with_columns(saying=writer.spell(np.stack(wordings), "")), pl.DataFrame(others)],
        how="diagonal",
    )
    number = pl.col("minute").rank("ordinal").cast(pl.String).str.zfill(len(str(documents)))
    return (
        posts.hstack(outlets[posts["outlet"]])
        .with_columns(id="post-" + number, time=_START + pl.duration(minutes="minute"))
        .with_columns(borrows_from=pl.col("id").gather("parent"))
        .sort("id")
    )


def _write_posts(random: np.random.Generator, writer: Writer, posts: pl.DataFrame) -> pl.DataFrame:
    """Set each saying among sentences that stand nowhere else, and sign most posts."""
    count = len(posts)

    def paragraphs(fewest: int, most: int) -> pl.Series:
        post = np.repeat(np.arange(count), random.integers(fewest, most + 1, count))
        text = writer.spell(writer.draw_unique(vocabulary.REPORTS, post.size))
        sentences = pl.DataFrame({"post": post, "text": text})
        return sentences.group_by("post", maintain_order=True).agg("text")["text"].list.join(" ")

    quoted = pl.col("saying").is_not_null() & pl.Series(random.random(count) < _SHARE_QUOTED)
    cue = pl.when(quoted).then(writer.spell(writer.draw(vocabulary.CUES, count), ': "'))
    signed = pl.Series(random.random(count) < _SHARE_WITH_FOOTER)
    posts = posts.with_columns(
        title=writer.spell(writer.draw(vocabulary.HEADLINES, count), ""),
        opening=pl.concat_str(paragraphs(1, 3) + " ", cue, ignore_nulls=True),
        middle=pl.col("saying") + pl.when(quoted).then(pl.lit('." ')).otherwise(pl.lit(". ")),
        closing=paragraphs(1, 3),
        footer=pl.when(signed).then("footer"),
    )
    parts = "opening", "middle", "closing", "\n\n" + pl.col("footer")
    return posts.with_columns(text=pl.concat_str(parts, ignore_nulls=True))


def _tabulate(posts: pl.DataFrame) -> PlantedNews:
    def length(column: str) -> pl.Expr:
        return pl.col(column).str.len_chars().cast(pl.Int64)

    planted = posts.drop_nulls("meme")
    return PlantedNews(
        documents=posts.select("id", "time", "source", "title", "text"),
        memes=planted.group_by("meme", maintain_order=True).agg(
            text=pl.first("saying"), origin=pl.first("id"), documents=pl.len()
        ),
        mentions=planted.select(
            "meme",
            document="id",
            start=length("opening"),
            end=length("opening") + length("saying"),
            origin=pl.col("parent").is_null(),
        ),
        flow=posts.drop_nulls("parent").select(pl.col("id").alias("document"), "borrows_from"),
        footers=posts.drop_nulls("footer").select(
            document="id", start=length("text") - length("footer"), end=length("text")
        ),
    )
