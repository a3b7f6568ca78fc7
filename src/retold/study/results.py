"""From links to the tables that a study shows."""

import hashlib
from collections.abc import Iterator

import numpy as np
import polars as pl

from retold.memes.corpus import describe_corpus
from retold.memes.flow import link_flow, mention_flow, timed_holders
from retold.memes.grouping import Grouping, group_links
from retold.memes.influence import rank_all_earlier, rank_edges
from retold.memes.ranking import mark_firsts, rank_memes
from retold.memes.sources import describe_sources, first_holdings, pair_sources
from retold.memes.spans import cut_spans
from retold.memes.variants import describe_variants, number_variants, read_wordings
from retold.runtime.arrays import Floats
from retold.runtime.progress import stage
from retold.study.evidence import Evidence
from retold.study.options import Options

WORDINGS = "evidence/wordings"

type Tables = Iterator[tuple[str, pl.DataFrame]]


def _meme_ids(memes: pl.DataFrame, ids: pl.Series) -> pl.Series:
    keys = memes.select(
        pl.format("{}@{}", ids.gather(memes["first_row"]), "anchor").cast(pl.Binary)
    )
    hashes = [hashlib.blake2s(key, digest_size=8).hexdigest() for key in keys.to_series()]
    return pl.Series("meme", hashes, pl.String)


def _meme_tables(
    memes: pl.DataFrame, mentions: pl.DataFrame, variants: pl.DataFrame, documents: pl.DataFrame
) -> Tables:
    def of(column: str, rows: pl.Series) -> pl.Series:
        return documents[column].gather(rows)

    names = _meme_ids(memes, documents["id"])
    first, last = memes["first_row"], memes["last_row"]
    table = memes.select(
        meme=names,
        text="text",
        documents="documents",
        sources="sources",
        first_time=of("time", first),
        last_time=of("time", last),
        origin=pl.when("one_origin").then(of("id", first)),
        boilerplate=pl.col("reason").is_not_null(),
        first_source=pl.when("one_source").then(of("source", first)),
        tied="tied",
        variants="variants",
        words=pl.col("words").round().cast(pl.Int64),
        reason=pl.col("reason").cast(pl.String).fill_null(pl.when("name").then(pl.lit("name"))),
        part_of=names.gather(memes["part_of"]),
    )
    standing = (~pl.col("listed"), pl.col("reason").is_not_null(), "voices", "documents", "words")
    shown = (
        memes.with_columns(memes["series"] > 1)
        .filter("series")
        .sort(
            *standing, "order", "anchor", descending=[False, False, True, True, True, False, False]
        )
    )
    rank = pl.when(shown["listed"]).then(pl.int_range(1, pl.len() + 1))
    yield "memes", table[shown["meme"]].with_columns(rank=rank)

    kept = (memes["series"] > 1).to_numpy()
    mentions, variants = (frame.filter(kept[frame["meme"]]) for frame in (mentions, variants))
    span = pl.col("start", "end").cast(pl.Int64)
    yield (
        "mentions",
        mentions.select(
            names.gather(mentions["meme"]),
            "variant",
            of("id", mentions["row"]).alias("document"),
            span,
            "quoted",
            "first",
        ),
    )
    yield (
        "variants",
        variants.select(
            names.gather(variants["meme"]),
            "variant",
            "parent",
            "text",
            "documents",
            first_time=of("time", variants["row"]),
        ),
    )


def _source_tables(
    mentions: pl.DataFrame, flow: pl.DataFrame, corpus: pl.DataFrame, documents: pl.DataFrame
) -> Tables:
    names = documents["source"].drop_nulls().unique().sort()
    holdings = first_holdings(mentions, corpus)
    pairs = pair_sources(holdings)
    sources = describe_sources(holdings, pairs, flow, corpus).insert_column(0, names)
    yield "sources", sources.sort("influence", descending=True, maintain_order=True)
    ends = (names.gather(pairs[side]).alias(f"source_{side}") for side in "ab")
    yield "source_pairs", pairs.select(*ends, pl.exclude("a", "b"))


def _trace_flow(grouping: Grouping, corpus: pl.DataFrame, kind: str) -> tuple[pl.DataFrame, Floats]:
    if kind in ("best", "pairs"):
        flow = link_flow(grouping.links, corpus, kind)
        return flow, rank_edges(flow, len(corpus))
    plain = grouping.memes["reason"].is_null().gather(grouping.mentions["meme"])
    holders = timed_holders(grouping.mentions.filter(plain), corpus)
    flow = mention_flow(holders, corpus, kind)
    return flow, rank_all_earlier(holders, corpus) if kind == "all" else rank_edges(
        flow, len(corpus)
    )


def _explicit_links(documents: pl.DataFrame) -> pl.DataFrame:
    """Resolve the `links` column against ids, then addresses. Others lead out of the corpus."""
    rows = documents.select(pl.selectors.by_name("id", "url", "links", require_all=False))
    rows = rows.with_row_index("a")
    if rows.schema.get("links") != pl.List(pl.String):
        return rows.clear().select("a", b="a", weight=1.0)
    names = pl.concat(
        rows.select(b="a", links=pl.col(name).cast(pl.String))
        for name in ("id", "url")
        if name in rows
    )
    links = rows.select("a", "links").explode("links")
    links = links.join(names.unique("links", keep="first"), on="links")
    return (
        links.filter(pl.col("a") != pl.col("b"))
        .select("a", "b", weight=1.0)
        .unique()
        .sort("a", "b")
    )


def _graph_tables(flow: pl.DataFrame, scores: Floats, documents: pl.DataFrame) -> Tables:
    ids, links = documents["id"], _explicit_links(documents)
    yield "flow", flow.select(document=ids[flow["a"]], borrows_from=ids[flow["b"]], weight="weight")
    recovered = links.join(
        flow.select("a", "b", in_flow=True).unique(),
        on=["a", "b"],
        how="left",
        maintain_order="left",
    )
    yield (
        "links",
        recovered.select(
            document=ids[links["a"]],
            links_to=ids[links["b"]],
            in_flow=pl.col("in_flow").fill_null(False),
        ),
    )
    influence = {"document": ids, "score": scores, "link_score": rank_edges(links, len(ids))}
    yield "influence", pl.DataFrame(influence)[np.argsort(-scores, stable=True)]


def derive_tables(
    documents: pl.DataFrame, evidence: Evidence, options: Options, wordings: pl.DataFrame | None
) -> Tables:
    """Give every table that follows from the evidence. `wordings` is the last such table."""
    texts = documents["text"]
    with stage("Grouping memes", 5) as advance:
        corpus = describe_corpus(documents, evidence.extents, options.across)
        grouping = group_links(evidence.links, corpus, texts, options.ignore)
        advance(1)
        wordings = read_wordings(grouping.mentions, texts, wordings)
        yield WORDINGS, wordings
        advance(1)
        mentions = grouping.mentions.with_columns(wordings.select("digest", "quoted"))
        mentions = mark_firsts(number_variants(mentions), corpus)
        variants = describe_variants(mentions, grouping.links, corpus)
        variants = variants.with_columns(cut_spans(texts, variants))
        memes = rank_memes(grouping.memes, mentions, variants, corpus)
        yield from _meme_tables(memes, mentions, variants, documents)
        advance(1)
        flow, scores = _trace_flow(grouping, corpus, options.flow)
        yield from _graph_tables(flow, scores, documents)
        advance(1)
        listed = mentions.filter(memes["listed"].gather(mentions["meme"]))
        yield from _source_tables(listed, flow, corpus, documents)
