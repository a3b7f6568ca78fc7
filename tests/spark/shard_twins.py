"""Shards without Spark, so that many cases can go through the steps quickly."""

import random
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import polars as pl

from retold.graphs.components import components
from retold.memes.influence import rank_edges
from retold.spark.shards.parcels import Inbox, Send, pack_parcels, shard_of
from retold.spark.tracing.parts import FILES, Part


@dataclass
class ListMail:
    parcels: pl.DataFrame

    def __add__(self, other):
        return ListMail(pl.concat([self.parcels, other.parcels]))

    def only(self, *names):
        return ListMail(self.parcels.filter(pl.col("name").is_in(names)))

    def kept(self, *names):
        assert self.only(*names).parcels.filter(pl.col("to") != pl.col("sender")).is_empty()
        return self.only(*names)

    def collect(self, *names):
        return Inbox(0, [self.only(*names).parcels])

    def table(self, name):
        return self.collect(name).take(name)


class OnceMail(ListMail):
    """Spark would run a relayed step again for every reader, so a second one fails here."""

    def __init__(self, parcels):
        self._unread = [parcels]

    @property
    def parcels(self):
        return self._unread.pop()


@dataclass
class ListShards:
    count: int

    def run(self, label, step, *mail):
        parcels = sum(mail[1:], mail[0]).parcels.sample(fraction=1, shuffle=True, seed=0)
        assert parcels["to"].is_between(0, self.count - 1).all()
        sent = []
        for shard in range(self.count):
            sent += pack_parcels(step(Inbox(shard, [parcels.filter(to=shard)])), shard, shard)
        return ListMail(pl.concat(sent))

    def relay(self, label, step, *mail):
        return OnceMail(self.run(label, step, *mail).parcels)

    def share(self, value):
        return SimpleNamespace(value=value)


def posted(name, table, to):
    return ListMail(pl.concat(pack_parcels([Send(name, table, to)], 0, 0)))


def dealt(name, table, starts):
    table = table.with_columns(row=pl.int_range(pl.len(), dtype=pl.Int32))
    return posted(name, table, shard_of(table["row"], starts))


def find_components(mail, starts):
    a, b = mail.table("edges")
    vertices, ends = np.unique(pl.concat([a, b]).to_numpy(), return_inverse=True)
    lowest = vertices[components(*np.split(ends, 2), vertices.size)]
    table = pl.DataFrame({"vertex": vertices, "component": lowest}).filter(vertices != lowest)
    return posted("components", table, shard_of(table["vertex"] // 2**32, starts))


def rank_rows(mail, name, starts):
    scores = rank_edges(mail.table(name), int(starts[-1]))
    table = pl.DataFrame({"vertex": np.arange(scores.size), "score": scores}).reverse()
    return posted(name, table, shard_of(table["vertex"], starts))


def stored_tables(mails):
    """Join the lines of each file, as Spark's writer would, and the parts of each table."""
    parcels = sum(mails[1:], mails[0]).parcels.filter(pl.col("name").str.starts_with(FILES))
    files = parcels.sort("sender", "serial").group_by("name", maintain_order=True).agg("rows")
    tables = {}
    for name, lines in files.iter_rows():
        part = pl.read_parquet(b"".join(line + b"1" for line in lines))
        tables.setdefault(Part.named(name.removeprefix(FILES)).table, []).append(part)
    return {name: pl.concat(parts) for name, parts in tables.items()}


def retellings(seed, count=120):
    """Texts of common and rare words, which copy and damage parts of each other."""
    draw, texts = random.Random(seed), []

    def fresh(size):
        if draw.random() < 0.1:
            return [chr(0x4E00 + draw.randrange(300)) for _ in range(2 * size)]
        return [f"w{int(draw.paretovariate(0.3)) % 5000}x" for _ in range(size)]

    for _ in range(count):
        words = []
        for _ in range(draw.choice([0, 1, 1, 3, 6])):
            if texts and (other := draw.choice(texts[: draw.choice([5, count])])):
                start, damage = draw.randrange(len(other)), draw.choice([0, 0.1, 0.3])
                for word in other[start : start + draw.choice([5, 9, 30, 200])]:
                    words += fresh(draw.randrange(4)) if draw.random() < damage else [word]
            words += fresh(draw.choice([0, 3, 20, 80]))
        texts.append(draw.choice(texts) if texts and draw.random() < 0.1 else words)
    return pl.Series("text", [" ".join(words) for words in texts])
