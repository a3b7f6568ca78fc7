"""Small invented corpora for the tests of trace and add."""

import random
from datetime import UTC, datetime, timedelta

import polars as pl
from polars.testing import assert_frame_equal

SAYING = "the harbour bridge will stay closed until the engineers finish their survey of its piers"
OTHER_SAYING = "no orchard in the valley has seen a frost this late since the old mill burned down"
FOOTER = "You are getting this letter because you signed up, and may leave the list at any time"
TABLES = (
    *("documents", "memes", "variants", "mentions", "flow"),
    *("links", "influence", "sources", "source_pairs"),
)


def filler(seed, words=30):
    """A sentence of made-up words that no other seed gives."""
    draw = random.Random(seed)
    made_up = ("".join(draw.choices("bcdfghklmnprstvz", k=7)) for _ in range(words))
    return " ".join(made_up).capitalize() + "."


def amid(seed, text):
    return f"{filler(f'before {seed}')} {text}. {filler(f'after {seed}')}"


def at(**offset):
    """A time that is plainly known to the second."""
    return datetime(2024, 3, 1, 9, 0, 7, tzinfo=UTC) + timedelta(**offset)


def posts(*rows):
    """Rows are source, time and text. Ids are d0, d1 and so on."""
    sources, times, texts = zip(*rows, strict=True)
    columns = {"id": [f"d{row}" for row in range(len(rows))], "source": sources, "time": times}
    return pl.DataFrame(columns | {"text": texts})


def edges(study):
    return set(study.flow.select("document", "borrows_from").rows())


def holders(study, meme):
    return study.mentions.filter(meme=meme)["document"].to_list()


def assert_same(one, other):
    for table in TABLES:
        assert_frame_equal(one.read(table), other.read(table), check_exact=True)
