"""The first page, with how much is reused and what went furthest; and the lists of memes."""

import numpy as np
import polars as pl

from retold.web.address import PAGE_SIZE, Address, Answer
from retold.web.catalog import Catalog, Record, kept
from retold.web.timeline import count_over_time

# As many as can be told apart by colour.
TOP_MEMES = 8


def _characters_covered(mentions: pl.DataFrame) -> int:
    base = mentions["row"].to_numpy().astype(np.int64) << 32
    starts, ends = (np.sort(base + mentions[side].to_numpy()) for side in ("start", "end"))
    starts[1:] = np.maximum(starts[1:], ends[:-1])
    return int((ends - starts).sum())


def top_memes(catalog: Catalog, count: int) -> pl.Series:
    return catalog.memes["rank"].is_not_null().arg_true().head(count)


@kept
def summarize(catalog: Catalog) -> Record:
    documents, boilerplate = catalog.documents, catalog.memes["boilerplate"]
    reused = catalog.mentions.filter(~boilerplate.gather(catalog.mentions["number"]))
    sharing = np.bincount(reused["row"].to_numpy(), minlength=len(documents)) > 0
    ends = pl.Series([documents["time"].arg_min(), documents["time"].arg_max()], dtype=pl.UInt32)
    first_time, last_time = catalog.cite(ends)["time"]
    top = top_memes(catalog, TOP_MEMES)
    held = [catalog.instants(catalog.holders.filter(number=number)["row"]) for number in top]
    split = [catalog.instants(pl.Series(np.flatnonzero(rows))) for rows in (sharing, ~sharing)]
    return {
        "study": catalog.name,
        "first_time": first_time,
        "last_time": last_time,
        "counts": {
            "documents": len(documents),
            "undated": documents["time"].null_count(),
            "sources": len(catalog.sources),
            "memes": int((~boilerplate).sum()),
            "boilerplate": int(boilerplate.sum()),
            "documents_with_memes": int(sharing.sum()),
            "characters": int(documents["text"].str.len_chars().cast(pl.Int64).sum()),
            "characters_in_memes": _characters_covered(reused),
        },
        "memes": catalog.summarize_memes(top).to_dicts(),
        "timeline": count_over_time(held, catalog.grain, zoom=True),
        "volume": count_over_time(split, catalog.grain),
    }


def memes(catalog: Catalog, address: Address) -> Answer:
    ranked, boilerplate = catalog.memes["rank"].is_not_null(), catalog.memes["boilerplate"]
    lists = {"top": ranked, "aside": ~ranked & ~boilerplate, "boilerplate": boilerplate}
    show = address.choice("show", lists)
    numbers = lists[show].arg_true()
    data = {
        "show": show,
        "counts": {name: chosen.sum() for name, chosen in lists.items()},
        "memes": catalog.summarize_memes(numbers.slice(address.offset, PAGE_SIZE)).to_dicts(),
    }
    return Answer(data, lambda: catalog.summarize_memes(numbers))


def overview(catalog: Catalog, address: Address) -> Answer:
    everything = len(catalog.memes)
    return Answer(
        summarize(catalog), lambda: catalog.summarize_memes(top_memes(catalog, everything))
    )
