"""Group a shard's families into memes, with the local engine's steps."""

from dataclasses import dataclass

import polars as pl

from retold.memes.census import Census
from retold.memes.description import Described
from retold.memes.families import link_digests
from retold.memes.grouping import split_boilerplate
from retold.memes.ranking import list_holders
from retold.memes.rewording.rarity import Statistics
from retold.runtime.arrays import Ints
from retold.spark.shards.parcels import Inbox, Send, shard_of
from retold.spark.shards.sorting import unsorted
from retold.spark.shards.steps import Sends, Shared
from retold.spark.tracing.families import take_documents
from retold.spark.tracing.flow import start_flow
from retold.spark.tracing.intake import Sources
from retold.spark.tracing.selection import Selection
from retold.study.options import Options
from retold.study.regrouping import Plain, regroup
from retold.study.results import Results, voice_holdings


@dataclass(frozen=True)
class Grouper:
    """A shard keeps its "memes", "holders" and "holdings", and the homes get what they "held"."""

    options: Options
    starts: Ints
    dated: int
    period: int
    statistics: Shared[Statistics]
    sources: Shared[Sources]

    def __call__(self, inbox: Inbox) -> Sends:
        facts, texts = take_documents(inbox)
        part = Selection(facts)
        corpus, names = part.corpus, self.sources.value.names
        documents = facts.select("id", "time", texts, names.gather(facts["source"]))
        census = Census(
            int(self.starts[-1]), self.dated, self.period, facts["shared"], facts["order"]
        )
        links, boilerplate = split_boilerplate(
            part.arrange(inbox.take("links")),
            corpus,
            texts,
            self.options.ignore,
            self.statistics.value,
            census,
        )
        described = regroup(Plain(links, link_digests(links)), boilerplate, documents, corpus, None)
        yield from start_flow(self.options.flow, links, described, part, self.starts, inbox.shard)
        del links
        yield from self._describe(described, documents, part)

    def _describe(self, described: Described, documents: pl.DataFrame, part: Selection) -> Sends:
        tables: dict[str, pl.DataFrame] = {}
        results = Results(documents, part.corpus, self.options, tables.__setitem__)
        described = described._replace(memes=results.with_distinct_ids(described.memes))
        memes = results.name_memes(described.memes).with_columns(
            results.write_wordings(described),
            part.facts["order"].gather(described.memes["first_row"]),
        )
        yield Send("memes", part.restore(memes, "first_row"))
        keys = memes.select("order", meme="id", boilerplate=pl.col("reason").is_not_null())
        for name, table in tables.items():
            own = table.select("meme").join(keys, "meme", "left", maintain_order="left")
            order = own["boilerplate"], own["order"], own["meme"], pl.int_range(pl.len())
            yield from unsorted(name, table, order)
        holders = part.restore(list_holders(described), "row")
        yield Send("holders", holders.select("meme", "row", "words"))
        yield Send("held", holders.with_row_index("holder"), shard_of(holders["row"], self.starts))
        yield Send("holdings", voice_holdings(described, memes["crossing"], part.corpus))
