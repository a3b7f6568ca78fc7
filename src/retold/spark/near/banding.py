"""LSH over shards: sketches meet by their keys, and then only the candidates' texts travel."""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

from retold.knn.bands import Sketches, choose_banding
from retold.knn.lsh import Share, banded_pairs, part_of
from retold.runtime.arrays import Ids
from retold.spark.near.texts import Texts, positions, received, shard_at, to_home
from retold.spark.shards.parcels import Inbox, Send
from retold.spark.shards.steps import Mail, Sends, Shards
from retold.spark.tasks import gathered, width

type Sketcher = Callable[[pl.DataFrame], Sketches]
# Gets texts, and the positions among them of the two ends of each pair.
type Judge = Callable[[pl.DataFrame, Ids, Ids], Sends]

# A sketch travels once for each band, so its bits are kept short.
WORDS = 8
_SKETCHES_IN_A_TASK = 2_000_000
_PAIR_BYTES = 2**24


def _send_sketches(sketcher: Sketcher, parts: int, first_query: int | None, inbox: Inbox) -> Sends:
    if (texts := received(inbox, "texts")) is None:
        return
    keys, bits, slack = sketcher(texts)
    table = pl.DataFrame({"place": texts["place"], "keys": keys.T.copy(), "bits": bits})
    table = table.with_columns(slack=slack.astype(np.float64), root=texts["place"])
    if (roots := received(inbox, "roots")) is not None:
        table = table.with_columns(pl.col("root").replace(roots["place"], roots["leader"]))
    name = "queries" if first_query is not None and inbox.shard >= first_query else "targets"
    to = np.sort(part_of(keys, parts).T.astype(np.int32), axis=1)
    rows, bands = np.nonzero((np.diff(to, axis=1, prepend=-1) != 0) & (slack >= 0)[:, None])
    order = np.argsort(to[rows, bands], stable=True)
    for some in np.array_split(order, 1 + order.size // len(texts)):
        yield Send(name, table[rows[some]], to[rows[some], bands[some]])


def ask(pairs: pl.DataFrame) -> Sends:
    """A pair is judged in the shard of a, which needs the text of b."""
    yield to_home("asked", pairs, "a")
    wanted = pairs.select(place="b", borrower=shard_at(pairs["a"]))
    yield to_home("wanted", wanted.filter(shard_at(wanted["place"]) != wanted["borrower"]).unique())


def _find_candidates(parts: int, crossing: bool, inbox: Inbox) -> Sends:
    targets, queries = received(inbox, "targets"), received(inbox, "queries")
    if targets is None or (crossing and queries is None):
        return
    table = targets if queries is None else pl.concat([targets, queries], rechunk=True)
    keys, bits, slack = (table[name].to_numpy(writable=True) for name in ("keys", "bits", "slack"))
    sketches = Sketches(np.ascontiguousarray(keys.T), np.ascontiguousarray(bits), slack)
    places, roots = table["place"].to_numpy(), table["root"].to_numpy()
    rows, count = np.arange(len(table), dtype=np.int32), len(targets)
    del table, targets, queries, keys

    def named(a: Ids, b: Ids) -> pl.DataFrame:
        apart = roots[a] != roots[b]
        return pl.DataFrame({"a": places[a[apart]], "b": places[b[apart]]})

    share = Share(inbox.shard, parts)
    found = banded_pairs(sketches, rows[:count], rows[count:] if crossing else None, named, share)
    for pairs in gathered(found, _PAIR_BYTES):
        yield from ask(pairs)


def _lend(inbox: Inbox) -> Sends:
    if (wanted := received(inbox, "wanted")) is not None:
        wanted, texts = wanted.unique().sort("borrower", "place"), inbox.take("texts")
        yield Send("lent", texts[positions(texts, wanted["place"])], wanted["borrower"])


def _judge(judge: Judge, inbox: Inbox) -> Sends:
    if (pairs := received(inbox, "asked")) is None:
        return ()
    pairs, texts = pairs.unique().sort("a", "b"), inbox.take("texts")
    texts = texts.filter(pl.col("place").is_in(pl.concat([pairs["a"], pairs["b"]]).implode()))
    if (lent := received(inbox, "lent")) is not None:
        texts = pl.concat([lent, texts], how="diagonal_relaxed").sort("place")
    return judge(texts, positions(texts, pairs["a"]), positions(texts, pairs["b"]))


def judge_pairs(asked: Mail, judge: Judge, *sides: Texts) -> Mail:
    shards, texts = sides[0].shards, [side.mail for side in sides]
    lent = shards.relay("Fetching texts", _lend, asked.only("wanted"), *texts)
    return shards.run("Verifying", partial(_judge, judge), asked.only("asked"), lent, *texts)


def candidates(
    targets: Texts, queries: Texts | None, sketcher: Sketcher, threshold: float, *roots: Mail
) -> Mail:
    """Queries are of later shards. Without them, each target looks among earlier ones.

    Two texts that `roots` gives the same leader are not paired.
    """
    sides = [targets] if queries is None else [targets, queries]
    shards, count = targets.shards, sum(side.count for side in sides)
    # A sketch goes to a task once, however many of its buckets are there.
    copies = 1 if count <= _SKETCHES_IN_A_TASK else choose_banding(threshold, 128).bands
    parts = width(shards.spark, count * copies, _SKETCHES_IN_A_TASK)
    first_query = None if queries is None else min(queries.homes, default=shards.count)
    step = partial(_send_sketches, sketcher, parts, first_query)
    sketched = shards.relay("Sketching", step, *(side.mail for side in sides), *roots)
    step = partial(_find_candidates, parts, queries is not None)
    return Shards(shards.spark, parts).run("Finding candidates", step, sketched)
