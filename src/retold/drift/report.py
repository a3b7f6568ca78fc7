"""A watch as one HTML page."""

import html
from pathlib import Path

import polars as pl

from retold.drift.chart import as_svg
from retold.runtime.staging import staged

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
