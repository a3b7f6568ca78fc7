"""One meme: who had it first, when it ran, how its words changed and how it travelled."""

from collections import defaultdict

import polars as pl

from retold.web.address import Address, Answer
from retold.web.catalog import Catalog, Record
from retold.web.marks import find_changes
from retold.web.timeline import count_over_time

_SHOWN = 12
_MOST_SHOWN = 2000
_COMPARED_LENGTH = 900


def _choose_variants(variants: pl.DataFrame, count: int) -> list[Record]:
    """The first and the commonest wordings, with those that they come from, as a tree is read."""
    parents = dict(variants.select("variant", "parent").iter_rows())
    chosen: set[int] = set()
    for variant in (
        0,
        *variants.sort("documents", descending=True, maintain_order=True)["variant"],
    ):
        line = []
        while variant is not None and variant not in chosen:
            line.append(variant)
            variant = parents[variant]
        chosen.update(line[::-1][: count - len(chosen)])
        if len(chosen) == count:
            break
    children = defaultdict(list)
    for node in variants.filter(pl.col("variant").is_in(chosen)).reverse().to_dicts():
        children[node["parent"]].append(node)
    tree, waiting = [], [node | {"depth": 0} for node in children[None]]
    while waiting:
        tree.append(node := waiting.pop())
        waiting += [child | {"depth": node["depth"] + 1} for child in children[node["variant"]]]
    return tree


def _variant_tree(catalog: Catalog, id: str, mentions: pl.DataFrame, count: int) -> list[Record]:
    pioneers = mentions.unique("variant", keep="first").select("variant", "row")
    variants = catalog.variants.filter(meme=id).select("variant", "parent", "text", "documents")
    tree = _choose_variants(variants.join(pioneers, on="variant", maintain_order="left"), count)
    firsts = catalog.cite(pl.Series([node.pop("row") for node in tree])).to_dicts()
    texts = {node["variant"]: node["text"][:_COMPARED_LENGTH] for node in tree}
    pairs = [(texts.get(n["parent"], texts[n["variant"]]), texts[n["variant"]]) for n in tree]
    for node, first, (old, _), changes in zip(
        tree, firsts, pairs, find_changes(pairs), strict=True
    ):
        if max(len(old), len(node["text"])) >= _COMPARED_LENGTH:
            changes = changes[:-1]  # The last difference may come from the cut.
        node["first"] = first
        node["changes"] = [
            {"start": change.new[0], "end": change.new[1], "was": old[slice(*change.old)]}
            for change in changes
        ]
    return tree


def _spread(catalog: Catalog, holders: pl.DataFrame, count: int) -> list[Record]:
    """Each source's first mention, and the holder that it most likely took the meme from."""
    rows = holders["row"]
    held = holders.select("row", *catalog.interval(rows), source=catalog.column("source", rows))
    since = pl.col("opens") - pl.min("opens")
    held = held.with_columns(lag=since / 1e6, place=(since / since.max()).fill_nan(0).round(2))
    places = pl.col("place").drop_nulls().unique(maintain_order=True)
    sources = (
        held.drop_nulls("source")
        .group_by("source", maintain_order=True)
        .agg(pl.first("row", "lag"), documents=pl.len(), places=places)
        .head(count)
    )
    edges = catalog.flow.filter(pl.col("row").is_in(sources["row"].implode()))
    edges = edges.filter(pl.col("earlier").is_in(rows.implode()))
    edges = edges.filter(pl.col("weight") == pl.max("weight").over("row"))
    likeliest = edges.group_by("row").agg(pl.first("earlier"), equally_likely=pl.len())
    sources = sources.join(likeliest, on="row", how="left", maintain_order="left")
    return sources.select(
        *catalog.cite(sources["row"]),
        pl.exclude("source", "row", "earlier"),
        *catalog.cite(sources["earlier"], "from_").select("from_id", "from_source"),
    ).to_dicts()


def list_mentions(catalog: Catalog, mentions: pl.DataFrame) -> pl.DataFrame:
    text = pl.lit(catalog.column("text", mentions["row"]))
    return mentions.select(
        *catalog.cite(mentions["row"]),
        *("variant", "start", "end", "quoted", "first"),
        text=text.str.slice(pl.col("start"), pl.col("end") - pl.col("start")),
    )


def describe_meme(
    catalog: Catalog, number: int, wordings: int = _SHOWN, sources: int = _SHOWN
) -> Record:
    meme = catalog.summarize_memes(pl.Series([number], dtype=pl.UInt32)).row(0, named=True)
    mentions, holders = (t.filter(number=number) for t in (catalog.mentions, catalog.holders))
    return {
        "meme": meme,
        "firsts": list_mentions(catalog, holders.filter("first").head(_SHOWN)).to_dicts(),
        "timeline": count_over_time([catalog.instants(holders["row"])], catalog.grain),
        "variants": _variant_tree(catalog, meme["meme"], mentions, wordings),
        "spread": _spread(catalog, holders, sources),
    }


def meme(catalog: Catalog, address: Address) -> Answer:
    id = address.required("id")
    number = catalog.find_meme(id)
    limits = (address.number(name, _SHOWN, _MOST_SHOWN) for name in ("wordings", "sources"))
    mentions = catalog.mentions.filter(number=number)
    parts = catalog.memes.filter(part_of=id).select("meme", "text", "documents")
    data = describe_meme(catalog, number, *limits) | {
        "parts": parts.head(_SHOWN).to_dicts(),
        "flow": catalog.snapshot.manifest.options["flow"],
        "total": len(mentions),
        "mentions": list_mentions(catalog, address.page_of(mentions)).to_dicts(),
    }
    return Answer(data, lambda: list_mentions(catalog, mentions))
