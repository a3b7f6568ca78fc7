"""Queries and hyperlinks for the planted corpus."""

import numpy as np
import polars as pl

from retold.evaluation.judgements import Judged
from retold.evaluation.planted import PlantedNews
from retold.index.syntax import as_plain_words

_KEYWORDS = 4
_SHARE_CREDITING = 0.3
_SHARE_LINKING_ELSEWHERE = 0.3


def with_links(news: PlantedNews, seed: int) -> pl.DataFrame:
    """Some copies link to their parent, and some posts to any earlier one."""
    random = np.random.default_rng(seed)
    posts = news.documents.join(
        news.flow, left_on="id", right_on="document", how="left", maintain_order="left"
    )
    credits, wanders, places = random.random((3, len(posts)))
    earlier = posts["id"].gather((places * np.arange(len(posts))).astype(int))
    links = pl.concat_list(
        pl.when(pl.Series(credits < _SHARE_CREDITING)).then("borrows_from"),
        pl.when(pl.Series(wanders < _SHARE_LINKING_ELSEWHERE)).then(earlier),
    )
    return posts.with_columns(links=links.list.drop_nulls()).drop("borrows_from")


def planted_queries(news: PlantedNews) -> dict[str, list[Judged]]:
    """Ask for each meme in three ways. Its origin has grade 2, and its copies 1."""
    wording = pl.col("text").str.slice("start", pl.col("end") - pl.col("start"))
    mentions = news.mentions.join(
        news.documents, left_on="document", right_on="id", maintain_order="left"
    )
    queries: dict[str, list[Judged]] = {"first wording": [], "last wording": [], "keywords": []}
    for _, meme in mentions.with_columns(wording).group_by("meme", maintain_order=True):
        grades = dict(zip(meme["document"], meme["origin"].cast(pl.Float64) + 1, strict=True))
        first, last = meme["text"][0], meme["text"][-1]
        longest = sorted(first.split(), key=len, reverse=True)[:_KEYWORDS]
        for judged, text in zip(queries.values(), (first, last, " ".join(longest)), strict=True):
            judged.append(Judged(as_plain_words(text), grades))
    return queries
