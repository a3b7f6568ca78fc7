"""retold evaluate drift"""

from typing import Annotated, Any

from typer import Option

from retold.cli import graph_options as graphs
from retold.cli.job import run_job
from retold.cli.options import DateOrder, Output, Seed, Threads, TimeColumn, Where


def drift(
    snapshots: graphs.Series,
    trials: Annotated[int, Option(help="About how many snapshots get each fault.")] = 30,
    faulty: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A snapshot that is known to be broken. May be repeated."),
    ] = None,
    output: Output = None,
    every: graphs.Every = None,
    time: TimeColumn = None,
    date_order: DateOrder = None,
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
    """Inject faults into a series of graphs, and give the share that each scheme catches."""
    options: dict[str, Any] = locals()
    del options["output"]

    def work() -> None:
        from retold.api.evaluate_drift import evaluate_drift
        from retold.cli.output import emit
        from retold.tables.write import check_output

        check_output(output, [*snapshots, quality])
        emit(evaluate_drift(**options), output)

    run_job(work, threads)
