"""Recall against time, with the number of connected components beside it."""

from pathlib import Path

import polars as pl

from retold.runtime.staging import staged

CHART_FORMATS = (".html", ".svg", ".png")


def write_chart(sweep: pl.DataFrame, path: Path) -> None:
    import altair as alt

    lines = (
        alt.Chart(sweep, width=360, height=300)
        .mark_line(point=alt.OverlayMarkDef(size=60))
        .encode(
            x=alt.X("seconds", title="Seconds").scale(type="log"),
            color=alt.Color("method", title=None),
            tooltip=list(sweep.columns),
        )
    )
    chart = alt.hconcat(
        lines.encode(y=alt.Y("recall", title="Recall").scale(domain=[0, 1])),
        lines.encode(y=alt.Y("components", title="Connected components").scale(type="log")),
    )
    kind = path.suffix.lower().removeprefix(".")
    with staged(path) as draft:
        chart.save(draft, format=kind, inline=kind == "html")  # type: ignore[arg-type]
