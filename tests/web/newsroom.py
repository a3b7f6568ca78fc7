"""A small invented corpus that gives every view something to show."""

import polars as pl

from tests.study.posts import OTHER_SAYING, SAYING, amid, at, filler, posts

CHANGED = SAYING.replace("engineers", "divers")
MARKUP = '<img src=x onerror="alert(1)"><script>alert(2)</script>'
HOSTILE_SOURCE = '=1+1"><b id="injected">'
SLOGANS = [filler(f"slogan {number}", 12) for number in range(4)]
OWNERS = pl.DataFrame(
    {
        "source": ["Gazette", "Herald", "Courier", HOSTILE_SOURCE],
        "owner": ["trust", "chain", "chain", MARKUP],
    }
)


def newsroom():
    rows = [
        ("Gazette", at(), "Café 🙂 " + amid(0, SAYING)),
        ("Herald", at(hours=2), amid(1, CHANGED)),
        ("Courier", at(hours=5), amid(2, CHANGED)),
        (HOSTILE_SOURCE, at(days=1), f"=cmd() {MARKUP} {OTHER_SAYING}"),
        ("Herald", at(days=2), f"{MARKUP} {OTHER_SAYING}"),
        (None, None, filler("undated")),
        ("Gazette", at(days=3), None),
    ]
    # Three accounts post each slogan 20 seconds apart, and a fourth does so three hours later.
    for day, slogan in enumerate(SLOGANS):
        for account, seconds in [("ant", 0), ("bee", 20), ("cat", 40), ("dog", 3 * 3600)]:
            rows.append((account, at(days=10 + day, seconds=seconds), slogan))
    row = pl.int_range(pl.len())
    urls = {0: "https://example.org/a?b=1&c=2", 3: " JavaScript:alert(3)"}
    return posts(*rows).with_columns(
        title=row.replace_strict({0: "Bridge shut", 3: MARKUP}, default=None),
        url=row.replace_strict(urls, default=None),
        desk=pl.when(row < 2).then(pl.lit("city")).otherwise(pl.lit("wire")),
    )


def every_view(study):
    """An address of each view, at its most hostile."""
    meme = study.mentions.filter(document="d3")["meme"][0]
    return {
        "overview": {},
        "search": {"q": "orchard"},
        "memes": {},
        "meme": {"id": meme},
        "document": {"id": "d3"},
        "compare": {"a": "d4", "b": "d3"},
        "sources": {},
        "source": {"name": HOSTILE_SOURCE},
        "together": {},
        "evidence": {"group": "ant"},
        "watch": {"every": "1d"},
        "paste": {"text": f"</textarea>{MARKUP} {OTHER_SAYING}"},
    }
