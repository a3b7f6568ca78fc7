"""Signs that a document presents a span as somebody else's words."""

import numpy as np
import polars as pl

from retold.memes.spans import cut_spans
from retold.runtime.arrays import Bytes

_LOOK_BACK = 240
# Initials or a bar may be part of a ">".
_REPLY_MARK = r"(?:\w{1,4}|[|<=-])?>|[|:#%}\]]"
_LAST_MARGIN = rf"(?m)^((?:[ \t]*(?:{_REPLY_MARK}))+)[^\n]*\z"
_REPLY_LINE = r"\A>|\n[ \t]*(?:[A-Za-z]{0,4}[|<=}-]?>|[|:#%] )"
_OPEN_QUOTE = (
    r"""(?:[“„«「『][^“”„«»「」『』\n]*|(?:\A|[\s(\[:—])(?:"[^"\s][^"\n]*|"|['‘]|&quot;))\z"""
)
_CUE = (
    r"(?i)\b(?:said|says?|saying|wrote|writes|stated|added|told \w+|tweeted|declared|warned"
    r"|argued|claimed|according to(?: [^\s.]+){1,5}|sagte|schrieb|dijo|déclaré|заявила?|сказала?)"
    r"(?: that)?[\s,:]*\z|\bRT @?\w+:\W*\z"
)


def _before(texts: pl.Series, rows: pl.Series, points: pl.Series) -> pl.Series:
    window = pl.DataFrame({"row": rows, "end": points})
    return cut_spans(texts, window.with_columns(start=(pl.col("end") - _LOOK_BACK).clip(0)))


def reply_depths(texts: pl.Series, rows: pl.Series, points: pl.Series) -> Bytes:
    """Count the marks, such as "> > ", that open the line on which each point lies."""
    depths = np.zeros(len(rows), np.uint8)
    replies = np.bincount(rows.to_numpy(), minlength=len(texts)) > 0
    replies[replies] = texts.filter(replies).str.contains(_REPLY_LINE).to_numpy()
    chosen = pl.Series(replies[rows.to_numpy()])
    margins = _before(texts, rows.filter(chosen), points.filter(chosen)).str.extract(_LAST_MARGIN)
    marks = margins.str.count_matches(_REPLY_MARK)
    depths[chosen.to_numpy()] = marks.fill_null(0).to_numpy()
    return depths


def is_set_in_quotes(texts: pl.Series, spans: pl.DataFrame) -> pl.Series:
    """Whether quotation marks stand right before and after each span."""
    wider = spans.select("row", (pl.col("start") - 2).clip(0), pl.col("end") + 2)
    return cut_spans(texts, wider).str.contains(r"""(?s)\A.?["“„«「‘'].*["”“»」’'].?\z""")


def is_quoted(texts: pl.Series, spans: pl.DataFrame) -> pl.Series:
    """Whether each span stands in quotation marks, after a cue such as "said", or in a reply."""
    before = _before(texts, spans["row"], spans["start"])
    opened = before.str.contains(_OPEN_QUOTE) | before.str.tail(80).str.contains(_CUE)
    return (opened | before.str.contains(r"(?m)^[ \t|]*\w{0,3}>[^\n]*\z")).alias("quoted")
