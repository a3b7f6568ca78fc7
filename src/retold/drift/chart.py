"""A series with its bands and alarms."""

from typing import Any

import altair as alt
import polars as pl

from retold.drift.measures import MEASURES
from retold.drift.schemes import SCHEMES

_TITLES = {
    "veo": "Vertex and edge overlap (veo)",
    "vr": "Vertex ranking (vr)",
    "vs": "Vector similarity (vs)",
    "seqs": "Sequence similarity (seqs)",
    "ss": "Signature similarity (ss)",
}
_LINE, _BAND, _ALARM = "#1f5f8b", "#cfe3ef", "#c0392b"
_TICKS = 5


def _panel(log: pl.DataFrame, name: str) -> Any:
    title = _TITLES.get(name, name.replace("_", " ").capitalize())
    ticks = list(range(0, log.height, -(-log.height // _TICKS)))
    base = alt.Chart(width=440, height=110, title=alt.Title(title, anchor="start")).encode(
        x=alt.X("step:Q", title=None)
        .scale(domain=[0, max(log.height - 1, 1)], nice=False)
        .axis(values=ticks, labelExpr="names[datum.value]", grid=False, labelOverlap=True)
    )
    is_share = name in MEASURES and name not in SCHEMES
    y = alt.Y(f"{name}:Q", title=None).scale(zero=name not in SCHEMES)
    y = y.axis(format="%") if is_share else y
    layers = [
        base.mark_line(color=_LINE, strokeWidth=1.2).encode(y=y),
        base.mark_circle(color=_ALARM, size=36, opacity=1)
        .encode(y=y, tooltip=["snapshot:N", "reason:N"])
        .transform_filter("datum.alarm"),
    ]
    if name in MEASURES and log[f"{name}_limit"].count():
        band = base.mark_area(color=_BAND, interpolate="step").encode(
            y=f"{name}_limit:Q", y2=alt.datum(0 if is_share else 1)
        )
        layers.insert(0, band)
    return alt.layer(*layers)


def draw(log: pl.DataFrame) -> Any:
    """The size, the five schemes, and each other measure that was ever off zero."""
    measures = [name for name in MEASURES if name in SCHEMES or (log[name] > 0).any()]
    shown = ["vertices", "edges", *measures]
    limits = [f"{name}_limit" for name in measures]
    data = log.select("snapshot", "alarm", "reason", *shown, *limits).with_row_index("step")
    # Names reach the axis as a value, never as part of an expression.
    names = alt.param(name="names", value=log["snapshot"].str.tail(20).to_list())
    chart = alt.concat(*(_panel(log, name) for name in shown), columns=2)
    return chart.properties(data={"values": data.to_dicts()}).add_params(names)


def as_svg(log: pl.DataFrame) -> str:
    import vl_convert

    # Control characters are not XML.
    log = log.with_columns(pl.col("snapshot", "reason").str.replace_all(r"\p{Cc}", " "))
    return vl_convert.vegalite_to_svg(draw(log).to_dict(validate=False))
