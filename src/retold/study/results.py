"""From links to the tables that a study shows."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import polars as pl

from retold.memes.corpus import distinct_names
from retold.memes.flow import link_flow, mention_flow, timed_holders
from retold.memes.grouping import Grouping, group_links
from retold.memes.influence import rank_all_earlier, rank_edges
from retold.memes.ranking import mark_firsts, rank_memes
from retold.memes.sources import describe_sources, first_holdings, pair_sources
from retold.memes.spans import cut_spans
from retold.memes.variants import describe_variants, number_variants, read_wordings
from retold.runtime.progress import stage
from retold.runtime.together import together
from retold.study.evidence import Evidence
from retold.study.options import Options

WORDINGS = "evidence/wordings"


@dataclass(frozen=True)
class Results:
    """Turns row numbers back into ids and names, and hands each table to `write`."""

    documents: pl.DataFrame
    corpus: pl.DataFrame
    options: Options
    write: Callable[[str, pl.DataFrame], None]

    def derive(self, evidence: Evidence, wordings: pl.DataFrame | None) -> None:
        """Write every table that follows from the links. `wordings` is the last such table."""
        with stage("Grouping memes"):
            grouping = group_links(
                evidence.links, self.corpus, self.documents["text"], self.options.ignore
            )
        with stage("Tracing flow"):
            (holdings, pairs), flow = together(
                partial(self._memes, grouping, evidence.commonplaces, wordings),
                partial(self._flow, grouping),
            )
        names = distinct_names(self.documents["source"])
        sources = describe_sources(holdings, pairs, flow, self.corpus).insert_column(0, names)
        self.write("sources", sources.sort("influence", descending=True, maintain_order=True))
        ends = (names.gather(pairs[side]).alias(f"source_{side}") for side in "ab")
        self.write("source_pairs", pairs.select(*ends, pl.exclude("a", "b")))

    def _of(self, column: str, rows: pl.Series) -> pl.Series:
        return self.documents[column].gather(rows)

    def _memes(
        self, grouping: Grouping, commonplaces: pl.DataFrame, wordings: pl.DataFrame | None
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Write memes, variants and mentions. Give the sources' holdings, and their pairs."""
        texts = self.documents["text"]
        wordings = read_wordings(grouping.mentions, texts, wordings)
        self.write(WORDINGS, wordings)
        mentions = grouping.mentions.with_columns(wordings.select("digest", "quoted"))
        mentions = mark_firsts(number_variants(mentions), self.corpus)
        variants = describe_variants(mentions, grouping.links, self.corpus)
        variants = variants.with_columns(cut_spans(texts, variants))
        memes = rank_memes(grouping.memes, mentions, variants, commonplaces, self.corpus)
        memes = memes.with_columns(id=self._meme_ids(memes))
        *_, holdings = together(
            partial(self._write_memes, memes),
            partial(self._write_wordings, memes, mentions, variants),
            partial(self._hold, memes, mentions),
        )
        return holdings  # type: ignore[no-any-return]

    def _hold(
        self, memes: pl.DataFrame, mentions: pl.DataFrame
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        listed = mentions.select("meme", "row").filter(memes["listed"].gather(mentions["meme"]))
        holdings = first_holdings(listed, self.corpus)
        return holdings, pair_sources(holdings)

    def _meme_ids(self, memes: pl.DataFrame) -> pl.Series:
        key = pl.format("{}@{}", self._of("id", memes["first_row"]), "anchor")
        # One span can found both a meme and the boilerplate within it.
        key = pl.when(key.is_first_distinct()).then(key).otherwise(key + "+")
        keys = memes.select(key.cast(pl.Binary)).to_series().to_list()
        return pl.Series([hashlib.sha256(key).hexdigest()[:16] for key in keys], dtype=pl.String)

    def _write_memes(self, memes: pl.DataFrame) -> None:
        boilerplate = pl.col("reason").is_not_null()
        memes = (
            memes.with_columns(part_of=memes["id"].gather(memes["part_of"]))
            .filter("crossing")
            .sort(
                *("listed", boilerplate, "voices", "documents", "words", "order", "anchor"),
                descending=[True, False, True, True, True, False, False],
            )
        )
        first = memes["first_row"]
        table = memes.select(
            meme="id",
            text="text",
            documents="documents",
            sources="sources",
            first_time=self._of("time", first),
            last_time=self._of("time", memes["last_row"]),
            origin=pl.when("one_origin").then(self._of("id", first)),
            boilerplate=boilerplate,
            rank=pl.when("listed").then(pl.int_range(1, pl.len() + 1)),
            first_source=pl.when("one_source").then(self._of("source", first)),
            tied="tied",
            variants="variants",
            words=pl.col("words").round().cast(pl.Int64),
            reason=pl.col("reason").cast(pl.String).fill_null(pl.col("aside")),
            part_of="part_of",
        )
        self.write("memes", table)

    def _write_wordings(
        self, memes: pl.DataFrame, mentions: pl.DataFrame, variants: pl.DataFrame
    ) -> None:
        mentions, variants = (
            table.filter(memes["crossing"].gather(table["meme"])) for table in (mentions, variants)
        )
        table = mentions.select(
            meme=memes["id"].gather(mentions["meme"]),
            variant="variant",
            document=self._of("id", mentions["row"]),
            start=pl.col("start").cast(pl.Int64),
            end=pl.col("end").cast(pl.Int64),
            quoted="quoted",
            first="first",
        )
        self.write("mentions", table)
        table = variants.select(
            memes["id"].gather(variants["meme"]).alias("meme"),
            *("variant", "parent", "text", "documents"),
            first_time=self._of("time", variants["row"]),
        )
        self.write("variants", table)

    def _flow(self, grouping: Grouping) -> pl.DataFrame:
        """Write flow, links and influence. Give the flow between rows."""
        kind, size = self.options.flow, len(self.corpus)
        if kind in ("best", "pairs"):
            flow = link_flow(grouping.links, self.corpus, kind)
        else:
            plain = grouping.memes["reason"].is_null().gather(grouping.mentions["meme"])
            holders = timed_holders(grouping.mentions.filter(plain), self.corpus)
            flow = mention_flow(holders, self.corpus, kind)
        self.write("flow", self._named(flow, "borrows_from"))
        links = self._explicit_links()
        found = pl.struct("a", "b").is_in(flow.select(pl.struct("a", "b")).to_series().implode())
        marked = links.select("a", "b", in_flow=found if len(links) else pl.lit(False))
        self.write("links", self._named(marked, "links_to"))

        scores = rank_all_earlier(holders, self.corpus) if kind == "all" else rank_edges(flow, size)
        influence = self.documents.select(
            document="id", score=scores, link_score=rank_edges(links, size)
        )
        self.write("influence", influence.sort("score", descending=True, maintain_order=True))
        return flow

    def _named(self, edges: pl.DataFrame, target: str) -> pl.DataFrame:
        ends = (
            self._of("id", edges["a"]).alias("document"),
            self._of("id", edges["b"]).alias(target),
        )
        return edges.select(*ends, pl.exclude("a", "b"))

    def _explicit_links(self) -> pl.DataFrame:
        """Resolve the `links` column against ids, then addresses. Others lead out of the corpus."""
        rows = self.documents.select(pl.selectors.by_name("id", "url", "links", require_all=False))
        rows = rows.with_columns(a=pl.int_range(pl.len(), dtype=pl.Int32))
        if rows.schema.get("links") != pl.List(pl.String):
            return rows.clear().select("a", b="a", weight=1.0)
        names = pl.concat(
            rows.select(b="a", links=pl.col(name).cast(pl.String))
            for name in ("id", "url")
            if name in rows
        )
        links = rows.select("a", "links").explode("links")
        links = links.join(names.unique("links", keep="first"), on="links").select("a", "b")
        return (
            links.filter(pl.col("a") != pl.col("b"))
            .unique()
            .sort("a", "b")
            .with_columns(weight=1.0)
        )
