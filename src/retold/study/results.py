"""From links to the tables that a study shows."""

from dataclasses import dataclass
from functools import partial

import polars as pl

from retold.memes.corpus import distinct_names
from retold.memes.description import Described, meme_ids
from retold.memes.families import link_digests
from retold.memes.flow import mention_flow, pair_flow, timed_holders
from retold.memes.grouping import split_boilerplate
from retold.memes.influence import rank_all_earlier, rank_edges
from retold.memes.ranking import rank_memes
from retold.memes.source_pairs import pair_sources
from retold.memes.sources import describe_sources, first_holdings
from retold.memes.spans import cut_spans
from retold.runtime.arrays import Floats, offsets_of
from retold.runtime.progress import stage
from retold.runtime.together import together
from retold.study.evidence import Evidence
from retold.study.folder import Snapshot
from retold.study.hyperlinks import is_in_flow, list_links, resolve_links
from retold.study.options import Options
from retold.study.regrouping import Earlier, Plain, Write, best_flow, regroup, store_memes

TOP_ORDER = (
    ~pl.col("listed"),
    pl.col("reason").is_not_null(),
    *(-pl.col(name) for name in ("voices", "documents", "words")),
    *map(pl.col, ("order", "anchor")),
)


def memes_table(memes: pl.DataFrame, first_rank: int = 1) -> pl.DataFrame:
    """From named memes in their TOP_ORDER, with the id of what each is `part_of`."""
    return memes.select(
        *(pl.col("id").alias("meme"), "text", "documents", "sources"),
        *("first_time", "last_time", "origin"),
        boilerplate=pl.col("reason").is_not_null(),
        rank=pl.when("listed").then(first_rank + pl.int_range(pl.len())),
        first_source="first_source",
        tied="tied",
        variants="variants",
        words=pl.col("words").round().cast(pl.Int64),
        reason=pl.col("reason").cast(pl.String).fill_null(pl.col("aside")),
        part_of="part_of",
    )


def voice_holdings(described: Described, listed: pl.Series, corpus: pl.DataFrame) -> pl.DataFrame:
    owners = described.owners("mentions")
    firsts = described.mentions["new_voice"].to_numpy() & listed.to_numpy()[owners]
    return first_holdings(described.mentions.select("row", meme=owners).filter(firsts), corpus)


def plain_holders(described: Described, corpus: pl.DataFrame) -> pl.DataFrame:
    owners = described.owners("mentions")
    plain = described.memes["reason"].is_null().gather(owners)
    return timed_holders(described.mentions.with_columns(meme=owners).filter(plain), corpus)


def sources_table(sources: pl.DataFrame, names: pl.Series) -> pl.DataFrame:
    return sources.insert_column(0, names).sort("influence", descending=True, maintain_order=True)


def name_pairs(pairs: pl.DataFrame, names: pl.Series) -> pl.DataFrame:
    ends = (names.gather(pairs[side]).alias(f"source_{side}") for side in "ab")
    return pairs.select(*ends, pl.exclude("a", "b"))


@dataclass(frozen=True)
class Results:
    """Turns row numbers back into ids and names, and hands each table to `write`."""

    documents: pl.DataFrame
    corpus: pl.DataFrame
    options: Options
    write: Write

    def derive(self, evidence: Evidence, before: Snapshot | None = None) -> None:
        """Write every table that follows from the links, reusing what held `before`."""
        with stage("Grouping memes"):
            texts, ignore = self.documents["text"], self.options.ignore
            (links, boilerplate), earlier = together(
                lambda: split_boilerplate(
                    evidence.links, self.corpus, texts, ignore, evidence.statistics
                ),
                Earlier if before is None else partial(Earlier.read, before),
            )
            plain = Plain(links, link_digests(links))
            described, flow = together(
                partial(
                    regroup, plain, boilerplate, self.documents, self.corpus, earlier.described
                ),
                partial(self._link_flow, plain, earlier),
            )
        store_memes(described, self.write)
        with stage("Ranking memes and sources"):
            (holdings, pairs), flow = together(
                partial(self._memes, described, evidence.commonplaces),
                lambda: self._meme_flow(described) if flow is None else flow,
            )
        names = distinct_names(self.documents["source"])
        sources = describe_sources(holdings, pairs, flow, self.corpus)
        self.write("sources", sources_table(sources, names))
        self.write("source_pairs", name_pairs(pairs, names))

    def _of(self, column: str, rows: pl.Series) -> pl.Series:
        return self.documents[column].gather(rows)

    def _memes(
        self, described: Described, commonplaces: pl.DataFrame
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Write memes, variants and mentions. Give the sources' holdings, and their pairs."""
        described = described._replace(memes=self.with_distinct_ids(described.memes))
        texts, memes = together(
            partial(self.write_wordings, described),
            partial(rank_memes, described, commonplaces, self.corpus),
        )
        _, holdings = together(
            partial(self._write_memes, memes.with_columns(texts)),
            partial(self._hold, memes, described),
        )
        return holdings  # type: ignore[no-any-return]

    def _hold(self, memes: pl.DataFrame, described: Described) -> tuple[pl.DataFrame, pl.DataFrame]:
        holdings = voice_holdings(described, memes["listed"], self.corpus)
        return holdings, pair_sources(holdings)

    def with_distinct_ids(self, memes: pl.DataFrame) -> pl.DataFrame:
        """One span can found both a meme and the boilerplate within it."""
        again = (~memes["id"].is_first_distinct()).arg_true()
        others = meme_ids(memes[again], self.documents["id"], "+")
        return memes.with_columns(memes["id"].clone().scatter(again, others))

    def name_memes(self, memes: pl.DataFrame) -> pl.DataFrame:
        first = memes["first_row"]
        return memes.with_columns(
            first_time=self._of("time", first),
            last_time=self._of("time", memes["last_row"]),
            origin=pl.when("one_origin").then(self._of("id", first)),
            first_source=pl.when("one_source").then(self._of("source", first)),
        )

    def _write_memes(self, memes: pl.DataFrame) -> None:
        memes = memes.with_columns(part_of=memes["id"].gather(memes["part_of"]))
        memes = memes.filter("crossing").sort(TOP_ORDER, maintain_order=True)
        self.write("memes", memes_table(self.name_memes(memes)))

    def write_wordings(self, described: Described) -> pl.Series:
        """Write mentions and variants, and give each meme's usual text."""
        memes = described.memes

        def write(table: str, rows: pl.DataFrame) -> None:
            owners = described.owners(table)
            rows = rows.insert_column(0, memes["id"].gather(owners).alias("meme"))
            self.write(table, rows.filter(memes["crossing"].gather(owners)))

        mentions, variants = described.mentions, described.variants
        table = mentions.select(
            "variant",
            self._of("id", mentions["row"]).alias("document"),
            pl.col("start", "end").cast(pl.Int64),
            *("quoted", "first"),
        )
        write("mentions", table)
        texts = cut_spans(self.documents["text"], variants)
        first_times = self._of("time", variants["row"])
        write(
            "variants",
            variants.select("variant", "parent", texts, "documents", first_time=first_times),
        )
        return texts.gather(
            offsets_of(memes["variants"].to_numpy())[:-1] + memes["usual"].to_numpy()
        )

    def _link_flow(self, plain: Plain, earlier: Earlier) -> pl.DataFrame | None:
        """Write a flow that follows from the links alone, and so need not wait for the memes."""
        if self.options.flow == "best":
            return self._write_flow(best_flow(plain, self.corpus, earlier, self.write))
        if self.options.flow == "pairs":
            return self._write_flow(pair_flow(plain.links, self.corpus))
        return None

    def _meme_flow(self, described: Described) -> pl.DataFrame:
        kind, holders = self.options.flow, plain_holders(described, self.corpus)
        scores = rank_all_earlier(holders, self.corpus) if kind == "all" else None
        return self._write_flow(mention_flow(holders, self.corpus, kind), scores)

    def _write_flow(self, flow: pl.DataFrame, scores: Floats | None = None) -> pl.DataFrame:
        """Write flow, links and influence. Give the flow between rows."""
        size = len(self.corpus)
        self.write("flow", self._named(flow, "borrows_from"))
        links = resolve_links(*list_links(self.documents))
        marked = links.select("a", "b", in_flow=is_in_flow(links, flow))
        self.write("links", self._named(marked, "links_to"))

        scores = rank_edges(flow, size) if scores is None else scores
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
