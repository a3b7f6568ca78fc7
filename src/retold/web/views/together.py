"""Pairs and groups of sources that keep posting the same text at about the same time."""

import re
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from retold.runtime.errors import InputError
from retold.web.address import Address, Answer
from retold.web.catalog import Catalog, Record, kept

if TYPE_CHECKING:
    from retold.memes.lockstep import Lockstep

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_UNITS = "s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?"
PRESETS = ("1m", "10m", "1h", "1d", "1w")
_GROUPS = 8
_MEMBERS = 8


class _Found(NamedTuple):
    pairs: pl.DataFrame
    groups: pl.Series


def _microseconds(interval: str) -> int:
    match = re.fullmatch(rf"([0-9]{{1,5}})\s*({_UNITS})", interval.strip().lower())
    if match is None or not int(match[1]):
        raise InputError(f"{interval[:40]!r} is not an interval. Write it like 30s, 10m, 2h or 1d.")
    return int(match[1]) * _SECONDS[match[2][0]] * 10**6


def _choose_interval(catalog: Catalog, address: Address) -> tuple[int, Record]:
    """Ten minutes, unless the times are too coarse to show that."""
    usable = [preset for preset in PRESETS if _microseconds(preset) >= catalog.grain]
    default = next((preset for preset in usable if preset != "1m"), "366d")
    name = address.text("within", default)
    within = _microseconds(name)
    return within, {
        "within": name,
        "seconds": within // 10**6,
        "presets": usable,
        "too_fine": within < catalog.grain,
    }


@kept
def _lockstep(catalog: Catalog) -> Lockstep:
    """The posts of all memes but boilerplate, names and parts of others."""
    from retold.memes.lockstep import Lockstep, Posts

    held = catalog.holders
    held = held.filter(catalog.memes["rank"].is_not_null().gather(held["number"]))
    held = held.select(
        pl.col("number").cast(pl.Int32),
        catalog.source_numbers.gather(held["row"]).cast(pl.Int32),
        pl.col("row").cast(pl.Int32),
        *catalog.interval(held["row"]),
    ).drop_nulls()
    posts = Posts(*(column.to_numpy(writable=True) for column in held))
    return Lockstep(posts, len(catalog.sources))


@kept
def _find(catalog: Catalog, within: int) -> _Found:
    from retold.memes.sources import number_groups

    pairs = _lockstep(catalog).pairs(within)
    return _Found(pairs, number_groups(pairs, len(catalog.sources)))


def _name(catalog: Catalog, pairs: pl.DataFrame) -> pl.DataFrame:
    names = catalog.sources["source"]
    ends = (names.gather(pairs[side]).alias(f"source_{side}") for side in "ab")
    return pairs.select(*ends, "memes", "overlap")


def together(catalog: Catalog, address: Address) -> Answer:
    within, interval = _choose_interval(catalog, address)
    order = address.choice("order", ("memes", "overlap"))
    pairs, groups = _find(catalog, within)
    members = pl.DataFrame({"group": groups, "source": catalog.sources["source"]}).drop_nulls()
    if name := address.text("source"):
        number = catalog.find_source(name)
        pairs = pairs.filter((pl.col("a") == number) | (pl.col("b") == number))
        members = members.filter(pl.col("group") == pl.lit(groups[number], pl.Int64))
    if order == "overlap":
        pairs = pairs.sort(order, descending=True, maintain_order=True)
    listed = members.group_by("group").agg(size=pl.len(), sources=pl.col("source").head(_MEMBERS))
    listed = listed.filter(pl.col("size") > 2).sort("group")
    data = interval | {
        "order": order,
        "total": len(pairs),
        "total_groups": len(listed),
        "groups": listed.drop("group").head(address.number("groups", _GROUPS, 10**6)).to_dicts(),
        "pairs": _name(catalog, address.page_of(pairs)).to_dicts(),
    }
    return Answer(data, lambda: _name(catalog, pairs))


def evidence(catalog: Catalog, address: Address) -> Answer:
    within, interval = _choose_interval(catalog, address)
    members = np.array([catalog.find_source(name) for name in address.all("source")], np.int64)
    if name := address.text("group"):
        groups = _find(catalog, within).groups
        own = pl.Series([groups[catalog.find_source(name)]], dtype=pl.Int64)
        members = (groups == own).arg_true().to_numpy().astype(np.int64)
        if not members.size:
            raise InputError(f"{name} is in no group at this interval. Try a longer one.")
    if members.size < 2:
        raise InputError("Name two sources or more, as source=A&source=B, or one as group=A.")
    lockstep = _lockstep(catalog)
    met = lockstep.meetings(members, within)
    rows, opens = pl.Series(lockstep.posts.rows), pl.Series(lockstep.posts.opens)
    met = met.with_columns(lag=(opens.gather(met["other"]) - opens.gather(met["one"])).abs() / 1e6)
    met = met.sort("lag", catalog.memes["sources"].gather(met["meme"]), "meme")

    def listed(part: pl.DataFrame) -> pl.DataFrame:
        return catalog.memes.select("meme", "text", "sources")[part["meme"]].with_columns(
            *catalog.cite(rows.gather(part["one"]), "a_").drop("a_title"),
            *catalog.cite(rows.gather(part["other"]), "b_").drop("b_title"),
            part["lag"],
        )

    data = interval | {
        "sources": catalog.sources["source"].gather(members).to_list(),
        "total": len(met),
        "median_lag": met["lag"].median(),
        "memes": listed(address.page_of(met)).to_dicts(),
    }
    return Answer(data, lambda: listed(met))
