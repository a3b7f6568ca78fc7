"""Group memes and trace flow, reusing what the last change found wherever the links are the same.

A stored meme carries a digest of its family of links, and a row's edges one of the links behind
them. Whatever brought a change about, such as new boilerplate, the digest shows it.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from retold.memes.description import Described, describe, meme_order, stack_described
from retold.memes.families import family_keys, sum_digests
from retold.memes.flow import best_flow_of, flow_keys
from retold.memes.grouping import Grouping, choose_memes, group_plain, join_groupings
from retold.runtime.arrays import Bools, Hashes
from retold.runtime.ordering import stable_order
from retold.study.folder import Snapshot

type Write = Callable[[str, pl.DataFrame], None]

_GROUPED = [f"evidence/grouped_{name}" for name in Described._fields]
_EDGES, _ROW_KEYS = "evidence/flow_edges", "evidence/flow_keys"


class Earlier(NamedTuple):
    """What the last change left to reuse. A study need not have any of it."""

    described: Described | None = None
    edges: pl.DataFrame | None = None
    row_keys: Hashes = np.zeros(0, np.uint64)

    @classmethod
    def read(cls, study: Snapshot) -> Self:
        earlier = cls()
        if _GROUPED[0] in study.manifest.tables:
            earlier = earlier._replace(described=Described(*map(study.read, _GROUPED)))
        if _EDGES in study.manifest.tables:
            keys = study.read(_ROW_KEYS)["key"].to_numpy()
            earlier = earlier._replace(edges=study.read(_EDGES), row_keys=keys)
        return earlier


class Plain(NamedTuple):
    """The links that are free of boilerplate, and a digest of each."""

    links: pl.DataFrame
    digests: Hashes


def _with_keys(grouping: Grouping, family_of_link: Hashes) -> Grouping:
    """Give each meme its `family`, and a `key`: a digest of all that its description rests on.

    Boilerplate has no links, and so the family zero, which no link has.
    """
    memes, mentions, links = grouping
    owners, digests = mentions["meme"].to_numpy(), mentions.drop("meme").hash_rows().to_numpy()
    a, b = links["a_mention"].to_numpy(), links["b_mention"].to_numpy()
    families = np.zeros(len(memes), np.uint64)
    families[owners[a]] = families[owners[b]] = family_of_link
    ends = links.with_columns(a_mention=digests[a], b_mention=digests[b]).hash_rows().to_numpy()
    keys = memes.hash_rows().to_numpy() + sum_digests(digests, owners, len(memes))
    keys += sum_digests(ends * (owners[a] == owners[b]), owners[a], len(memes))
    return grouping._replace(memes=memes.with_columns(family=families, key=keys))


def _among(values: pl.Series, others: pl.Series) -> Bools:
    return values.is_in(others.implode()).to_numpy()


def regroup(
    plain: Plain,
    boilerplate: Grouping,
    documents: pl.DataFrame,
    corpus: pl.DataFrame,
    old: Described | None,
) -> Described:
    """Describe all memes, in the order of their first documents, and boilerplate last."""
    families = pl.Series(family_keys(*plain))

    def group(chosen: Bools) -> Grouping:
        found = group_plain(plain.links.filter(chosen), corpus, documents["text"])
        return _with_keys(join_groupings(found, boilerplate), families.to_numpy()[chosen])

    if old is None:
        described = describe(group(np.ones(len(families), np.bool_)), documents, corpus)
        return described.take(meme_order(described.memes, corpus))

    # One family can hold a third of all links, but most of its memes come out as they were.
    grouping = group(~_among(families, old.memes["family"]))
    keys = grouping.memes["key"]
    moved = pl.col("key").replace_strict(keys, grouping.memes["family"], default=pl.col("family"))
    kept = _among(old.memes["family"], families) | _among(old.memes["key"], keys)
    known = old.rows("mentions", np.flatnonzero(~kept))
    new = describe(
        choose_memes(grouping, ~_among(keys, old.memes["key"])), documents, corpus, known
    )
    described = stack_described([old._replace(memes=old.memes.with_columns(family=moved)), new])
    live = np.flatnonzero(np.concatenate([kept, np.ones(len(new.memes), np.bool_)]))
    return described.take(live[meme_order(described.memes[live], corpus)])


def store_memes(described: Described, write: Write) -> None:
    for name, table in zip(_GROUPED, described, strict=True):
        write(name, table)


def best_flow(plain: Plain, corpus: pl.DataFrame, earlier: Earlier, write: Write) -> pl.DataFrame:
    keys = flow_keys(*plain, corpus)
    changed = np.ones(keys.size, np.bool_)
    changed[: earlier.row_keys.size] = keys[: earlier.row_keys.size] != earlier.row_keys
    edges = best_flow_of(plain.links, corpus, changed)
    if earlier.edges is not None:
        edges = pl.concat([earlier.edges.filter(~changed[earlier.edges["a"].to_numpy()]), edges])
        edges = edges[stable_order(edges["a"].to_numpy())]
    write(_EDGES, edges)
    write(_ROW_KEYS, pl.DataFrame({"key": keys}))
    return edges
