"""The host or the registered domain of a URL."""

import polars as pl

from retold.runtime.errors import require_choice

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
