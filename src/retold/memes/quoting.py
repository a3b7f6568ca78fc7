"""Signs that a document presents a span as somebody else's words."""

import numpy as np
import polars as pl

from retold.memes.spans import cut_spans
from retold.runtime.arrays import Bytes, Ints, offsets_of

ONE_MARK = 8
_LOOK_BACK, _LOOK_ON = 240, 60
# Initials or a bar may be part of a ">".
_REPLY_MARK = r"(?:\w{1,4}|[|<=-])?>|[|:;#%}\]]"
_MARGIN = rf"\A(?:[ \t]*(?:{_REPLY_MARK}))+"
_REPLY_LINE = r"\A>|\n[ \t]*(?:[A-Za-z]{0,4}[|<=}-]?>|[|:#%] |[|:;}\]].*\n[ \t]*[|:;}\]])"
_OPEN_QUOTE = (
    r"""(?:[“„«「『][^“”„«»「」『』\n]*|(?:\A|[\s(\[:—])(?:"[^"\s][^"\n]*|"|['‘]|&quot;))\z"""
)
_VERB = (
    r"(?i)\b(?:said|says?|saying|wrote|writes|stated|added|told \w+|tweeted|declared|warned"
    r"|argued|claimed|according to(?: [^\s.]+){1,5}|sagte|schrieb|dijo|déclaré|заявила?|сказала?)"
    r"(?: that)?[\s,:]*"
)
_CUE = rf"{_VERB}\z|\bRT (?:@\w+:?|\w+:)\W*\z"
_CUE_INSIDE = rf"""(?:{_VERB}|[:：]\s*)["“„«「]\s?\w[^"“”»」]{{12}}"""
_CUE_AFTER = r"""\A["”’»]?,["”’»]? (?:[\w.]+ ){0,4}(?:said|says|wrote|told|added)\b"""
_TAG = r"</?[A-Za-z][^<>@]*>"


def _before(texts: pl.Series, spans: pl.DataFrame) -> pl.Series:
    """The text that leads up to each span, less any tags."""
    start = pl.col("start") - _LOOK_BACK
    before = cut_spans(texts, spans.select("row", start=start.clip(0), end="start"))
    cut_off = spans.select(pl.when(start > 0).then(pl.lit("…")).otherwise(pl.lit(""))).to_series()
    return cut_off + before.str.replace_all(_TAG, "")


def reply_depths(texts: pl.Series, spans: pl.DataFrame) -> Bytes:
    """Give the mean number of marks, such as "> > ", that open each span's lines, in ONE_MARK."""
    rows = spans["row"].to_numpy()
    replies = np.bincount(rows, minlength=len(texts)) > 0
    replies[replies] = texts.filter(replies).str.contains(_REPLY_LINE).to_numpy()
    chosen, depths = replies[rows], np.zeros(len(spans), np.uint8)
    if chosen.any():
        lines = texts.filter(replies).str.split("\n")
        firsts, lines = offsets_of(lines.list.len().to_numpy()), lines.explode()
        marks = lines.str.extract(_MARGIN, 0).str.count_matches(_REPLY_MARK).fill_null(0).to_numpy()
        sizes = lines.str.len_chars().to_numpy().astype(np.int64) + 1
        bounds, totals = offsets_of(sizes), offsets_of(sizes * marks)

        def marks_up_to(points: Ints) -> Ints:
            line = np.searchsorted(bounds, points, "right") - 1
            return totals[line] + (points - bounds[line]) * marks[line]  # type: ignore[no-any-return]

        origins = bounds[firsts[replies.cumsum()[rows[chosen]] - 1]]
        starts, ends = (origins + spans[side].to_numpy()[chosen] for side in ("start", "end"))
        means = (marks_up_to(ends) - marks_up_to(starts)) / np.maximum(ends - starts, 1)
        depths[chosen] = np.minimum(np.rint(ONE_MARK * means), 255)
    return depths


def is_cited(texts: pl.Series, spans: pl.DataFrame) -> pl.Series:
    """Whether quotation marks stand right around each span, or it has a 'said, "' of its own."""
    wider = spans.select("row", (pl.col("start") - 2).clip(0), pl.col("end") + 2)
    return cut_spans(texts, wider).str.contains(
        rf"""(?s)\A.?["“„«「‘'].*["”“»」’'].?\z|{_CUE_INSIDE}"""
    )


def is_quoted(texts: pl.Series, spans: pl.DataFrame) -> pl.Series:
    """Whether each span stands in quotation marks, by a cue such as "said", or in a reply."""
    before = _before(texts, spans)
    around = cut_spans(texts, spans.select("row", "start", pl.col("end") + _LOOK_ON))
    lengths = spans["end"] - spans["start"]
    cued = (
        before.str.tail(80).str.contains(_CUE)
        | around.str.head(lengths.clip(None, 120)).str.contains(_CUE_INSIDE)
        | around.str.slice(lengths).str.contains(_CUE_AFTER)
    )
    opened = before.str.contains(_OPEN_QUOTE) | before.str.contains(r"(?m)^[ \t|]*\w{0,3}>[^\n]*\z")
    return (cued | opened).alias("quoted")
