"""Where has this text appeared?"""

from typing import TYPE_CHECKING

import polars as pl

from retold.runtime.errors import InputError
from retold.web.address import Address, Answer
from retold.web.catalog import Catalog, kept
from retold.web.marks import shorten
from retold.web.timeline import count_over_time
from retold.web.views.compare import excerpt

if TYPE_CHECKING:
    from retold.study.lookup import Shingles

LONGEST_TEXT = 20_000
MOST_CHECKED = 2000
_MEMES = 5


@kept
def _shingles(catalog: Catalog) -> Shingles:
    from retold.study.lookup import Shingles

    return Shingles.read(catalog.snapshot)


def _look_up(catalog: Catalog, text: str) -> tuple[pl.DataFrame, int]:
    """The matching passages in time order, and the number of candidates that went unchecked."""
    from retold.study.lookup import match_text

    candidates = _shingles(catalog).candidates(text)
    best = candidates.with_columns(catalog.column("time", candidates["row"])).sort(
        "shingles", "time", "row", descending=[True, False, False], nulls_last=True
    )[:MOST_CHECKED]
    links = match_text(text, catalog.column("text", best["row"]), catalog.snapshot)
    found = links.select(
        *best.select(pl.col("row").cast(pl.UInt32), "time")[links["a"]],
        *("words", "score"),
        start="a_start",
        end="a_end",
        pasted_start="b_start",
        pasted_end="b_end",
    )
    return found.sort("time", "row", "start", nulls_last=True), len(candidates) - len(best)


def _list(catalog: Catalog, found: pl.DataFrame) -> pl.DataFrame:
    return found.select(*catalog.cite(found["row"]), pl.exclude("row", "time"))


def _memes(catalog: Catalog, found: pl.DataFrame) -> pl.DataFrame:
    """The memes that the matches most often lie in."""
    mentions = catalog.mentions.filter(pl.col("row").is_in(found["row"].implode()))
    inside = mentions.join(found, on="row").filter(
        pl.col("start") < pl.col("end_right"), pl.col("start_right") < pl.col("end")
    )
    counts = inside.group_by("number").len().sort("len", "number", descending=[True, False])
    counts = counts.filter(pl.col("len") * 10 >= pl.max("len"))
    return catalog.summarize_memes(counts["number"].head(_MEMES))


def paste(catalog: Catalog, address: Address) -> Answer:
    from retold.index.syntax import as_plain_words

    text = address.text("text").replace("\r\n", "\n")
    if len(text) > LONGEST_TEXT:
        raise InputError(
            f"The text has {len(text):,} characters, and the limit is {LONGEST_TEXT:,}. "
            "Paste a part of it, or use `retold passages --against`."
        )
    found, unchecked = _look_up(catalog, text)
    longest = found.filter(
        pl.int_range(pl.len()).over("row") == pl.col("words").arg_max().over("row")
    )
    shown = address.page_of(longest)
    texts = catalog.column("text", shown["row"])
    documents = [
        match | {"excerpt": excerpt(whole, match["start"], match["end"], [])}
        for match, whole in zip(_list(catalog, shown).to_dicts(), texts, strict=True)
    ]
    seen = found.select(start="pasted_start", end="pasted_end").unique().sort("start", "end")
    data = {
        "text": text,
        "query": as_plain_words(shorten(text, 300)),
        "min_words": catalog.snapshot.manifest.options["min_words"],
        "total": len(longest),
        "sources": catalog.column("source", longest["row"]).drop_nulls().n_unique(),
        "unchecked": unchecked,
        "seen": seen.to_dicts(),
        "timeline": count_over_time([catalog.instants(longest["row"])], catalog.grain),
        "memes": _memes(catalog, found).to_dicts(),
        "documents": documents,
    }
    return Answer(data, lambda: _list(catalog, found))
