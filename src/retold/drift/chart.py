"""A series with its bands and alarms."""

import html
from pathlib import Path
from typing import Any

import altair as alt
import polars as pl

from retold.drift.measures import MEASURES
from retold.drift.schemes import SCHEMES
from retold.runtime.staging import staged

_TITLES = {
    "veo": "Vertex and edge overlap (veo)",
    "vr": "Vertex ranking (vr)",
    "vs": "Vector similarity (vs)",
    "seqs": "Sequence similarity (seqs)",
    "ss": "Signature similarity (ss)",
}
_LINE, _BAND, _ALARM = "#1f5f8b", "#cfe3ef", "#c0392b"
_TICKS = 5
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>retold watch</title>
<style>
body {{ font: 15px/1.5 system-ui, sans-serif; max-width: 68rem; margin: auto; padding: 1rem }}
svg {{ max-width: 100%; height: auto }}
table {{ border-collapse: collapse }}
th, td {{ text-align: left; vertical-align: top; padding: .3rem 1rem .3rem 0;
  border-top: 1px solid #ddd }}
td + td {{ overflow-wrap: anywhere }}
</style>
<h1>{headline}</h1>
{latest}
<p>Each snapshot is compared with the last healthy one. A band shows the values that would have
passed, and a red dot marks an alarm.</p>
{drawing}
{alarms}
</html>
"""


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


def write_report(log: pl.DataFrame, path: Path) -> None:
    """One page with no script, which opens anywhere."""
    alarms = log.filter("alarm").select("snapshot", "reason").reverse()
    rows = "\n".join(
        f"<tr><td>{html.escape(name)}<td>{html.escape(reason)}" for name, reason in alarms.rows()
    )
    page = _PAGE.format(
        headline=f"Alarms on {alarms.height:,} of {log.height:,} snapshots",
        latest="".join(
            f"<p><b>The latest is on {html.escape(name)}.</b> {html.escape(reason)}</p>"
            for name, reason in alarms.head(1).rows()
        ),
        drawing=as_svg(log),
        alarms=rows
        and f"<h2>Alarms, newest first</h2><table><tr><th>Snapshot<th>Reason\n{rows}</table>",
    )
    with staged(path) as draft:
        draft.write_text(page, encoding="utf-8")
