"""The host or the registered domain of a URL."""

import polars as pl

from retold.runtime.errors import InputError, require_choice
from retold.runtime.progress import warn
from retold.tables.edges import NOT_TO_SELF
from retold.tables.values import count_rows

GROUPS = ("host", "domain")
_HOST = (
    r"^(?:[a-z][a-z0-9+.-]*://|//)?(?:[^/?#@]*@)?(\[[0-9a-f:.]+\]|[^/?#:@\s]+)(?::\d*)?(?:[/?#]|$)"
)
_ADDRESS = r"^\[|^[\d.]+$"


def _domains(hosts: pl.Series) -> pl.Series:
    from publicsuffixlist import PublicSuffixList

    suffixes = PublicSuffixList()
    names = hosts.filter(~hosts.str.contains(_ADDRESS)).unique()
    return hosts.replace(names, [suffixes.privatesuffix(name) or name for name in names])


def site_of(urls: pl.Series, group: str) -> pl.Series:
    """Null where there is no host. A URL needs no scheme, and "www." is not part of a host."""
    require_choice("group", group, GROUPS)
    hosts = urls.str.to_lowercase().str.extract(_HOST).str.strip_suffix(".")
    if group == "domain":
        hosts = _domains(hosts)
    return hosts.str.replace(r"^www\.(.+\..+)$", "$1")


def by_site(
    urls: pl.Series, edges: pl.DataFrame, group: str
) -> tuple[pl.Series, pl.DataFrame, pl.Series]:
    """The sites, the edges that run between two of them, and the number of each URL's site."""
    hosts = site_of(urls, group) if urls.dtype == pl.String else urls.clear(urls.len())
    sites = hosts.drop_nulls().unique().sort()
    if sites.is_empty():
        raise InputError(f"Nodes such as {str(urls[0])[:60]!r} are not URLs. Leave out --group.")
    vertices = hosts.rank("dense").cast(pl.Int32) - 1
    known = edges.with_columns(
        source=vertices.gather(edges["source"]), target=vertices.gather(edges["target"])
    ).drop_nulls()
    if known.height < edges.height:
        example = urls.filter(hosts.is_null())[0][:60]
        warn(f"Left out {count_rows(edges.height - known.height)} with no host, as in {example!r}.")
    return sites, known.filter(NOT_TO_SELF), vertices
