"""retold watch"""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from retold.cli import graph_options as graphs
from retold.cli.job import run_job
from retold.cli.options import DateOrder, Seed, Threads, TimeColumn, Where
from retold.runtime.errors import InputError
from retold.runtime.progress import note


def _parse_thresholds(given: list[str]) -> dict[str, float]:
    parts = [text.rpartition("=") for text in given]
    try:
        return {name.strip() or "ss": float(value) for name, _, value in parts}
    except ValueError:
        raise InputError("Write --threshold as a number, or like vs=0.9.") from None


def _check_output(output: Path | None, snapshots: list[Path], quality: str | None) -> None:
    from retold.tables.destination import check_place
    from retold.tables.write import check_output

    # Of a folder, pages and subfolders are not read.
    files = [quality, *(path for path in snapshots if not path.is_dir())]
    if output and output.suffix.lower() == ".html":
        check_place(output, files)
        return
    check_output(output, files)
    if output and output.resolve().parent in (path.resolve() for path in snapshots):
        raise InputError(f"{output} would be among the snapshots. Write it in another folder.")


def _show(result: Any, output: Path | None) -> None:
    from retold.cli.output import emit, print_table

    table, newest = result.table, result.log.row(-1, named=True)
    if output and output.suffix.lower() == ".html":
        result.report(output)
        note(f"Wrote {output}.")
    elif output or not sys.stdout.isatty():
        emit(table, output)
    elif table.height:  # The newest rows, not the first rows of a long series.
        print_table(table[-10:, :8].drop("reason"), "Newest snapshots")
    for name, reason in table[:-1].filter("alarm").select("snapshot", "reason").rows():
        note(f"{name}: {reason}")
    if table.height:
        note(f"Snapshots judged: {table.height:,}. With an alarm: {table['alarm'].sum():,}.")
    else:
        note("No snapshot is new.")
    if newest["alarm"]:
        note(f"Alarm on the newest, {newest['snapshot']}: {newest['reason']}")
    elif result.log.height == 1:
        note("One snapshot has nothing to be compared with. Give more, or --every, or --state.")


def watch(
    snapshots: graphs.Series,
    state: Annotated[
        Path | None, Option(metavar="DIR", help="Go on from the last run, and save this one.")
    ] = None,
    output: Annotated[
        Path | None, Option("-o", "--output", help="Write a table here, or a chart as .html.")
    ] = None,
    every: graphs.Every = None,
    time: TimeColumn = None,
    date_order: DateOrder = None,
    threshold: Annotated[
        list[str] | None,
        Option(metavar="[MEASURE=]X", help="A fixed limit, for ss if unnamed. May be repeated."),
    ] = None,
    settle: Annotated[int, Option(help="Snapshots in a row that make a change normal.")] = 3,
    quality: graphs.Quality = None,
    group: graphs.Group = None,
    undirected: graphs.Undirected = False,
    source: graphs.Source = None,
    target: graphs.Target = None,
    weight: graphs.Weight = None,
    header: graphs.Header = None,
    where: Where = None,
    threads: Threads = None,
    seed: Seed = 0,
) -> None:
    """Catch a broken snapshot in a series of graphs. Exits with 1 if it is the newest."""
    options: dict[str, Any] = locals()
    del options["output"]

    def work() -> None:
        from retold.api.watch import watch

        _check_output(output, snapshots, quality)
        options.update(threshold=_parse_thresholds(threshold or []))
        result = watch(**options, on_result=lambda judged: _show(judged, output))
        if result.alarm:
            raise Exit(1)

    run_job(work, threads)
