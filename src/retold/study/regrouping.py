"""Group memes and trace flow, reusing what the last change found wherever the links are the same.

A stored meme carries a digest of its family of links, and a row's edges one of the links behind
them. Whatever brought a change about, such as new boilerplate, the digest shows it.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from retold.memes.description import Described, describe, meme_order, stack_described
from retold.memes.families import family_keys
from retold.memes.flow import best_flow_of, flow_keys
from retold.memes.grouping import Grouping, group_plain, join_groupings
from retold.runtime.arrays import Hashes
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


def _with_families(grouping: Grouping, keys: Hashes) -> Grouping:
    """Boilerplate has no links, and so the family zero, which is never reused."""
    families = np.zeros(len(grouping.memes), np.uint64)
    for end in ("a_mention", "b_mention"):
        families[grouping.mentions["meme"].gather(grouping.links[end]).to_numpy()] = keys
    return grouping._replace(memes=grouping.memes.with_columns(family=families))


def regroup(
    plain: Plain,
    boilerplate: Grouping,
    documents: pl.DataFrame,
    corpus: pl.DataFrame,
    old: Described | None,
) -> Described:
    """Describe all memes, in the order of their first documents, and boilerplate last."""
    links, keys = plain.links, family_keys(*plain)
    known = None
    if old is not None:
        kept = old.memes["family"].is_in(pl.Series(keys).implode()).to_numpy()
        changed = ~pl.Series(keys).is_in(old.memes["family"].implode()).to_numpy()
        links, keys, known = (
            links.filter(changed),
            keys[changed],
            old.rows("mentions", np.flatnonzero(~kept)),
        )
    grouping = join_groupings(group_plain(links, corpus, documents["text"]), boilerplate)
    described = describe(_with_families(grouping, keys), documents, corpus, known)
    live = np.arange(len(described.memes))
    if old is not None:
        live = np.concatenate([live, live.size + np.flatnonzero(kept)])
        described = stack_described([described, old])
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
