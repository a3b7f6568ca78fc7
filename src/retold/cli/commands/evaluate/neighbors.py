"""retold evaluate neighbors"""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from retold.cli import string_options as strings
from retold.cli.job import run_job
from retold.cli.options import DateOrder, Html, Output, Seed, TextColumn, Threads, Where


def neighbors(
    data: strings.Strings,
    k: Annotated[int, Option("-k", help="Neighbours for each row.")] = 10,
    metric: strings.Metric = "jaro-winkler",
    method: Annotated[
        str | None, Option(help="The method to score.", show_default="all but exact")
    ] = None,
    sweep: Annotated[bool, Option("--sweep", help="Try each method at several settings.")] = False,
    chart: Annotated[
        Path | None, Option(help="Draw recall against time here: .html, .svg or .png.")
    ] = None,
    output: Output = None,
    recall: strings.TargetRecall = 0.95,
    normalize: strings.Normalize = False,
    strip_tags: strings.StripTags = False,
    mask_numbers: strings.MaskNumbers = False,
    shingle: strings.Shingle = None,
    costs: strings.Costs = None,
    width: strings.Width = 20,
    stages: strings.Stages = 3,
    hash_length: strings.HashLength = 2,
    letters: strings.Letters = 8,
    lsh_threshold: Annotated[float, Option(help=strings.LSH_THRESHOLD)] = 0.3,
    text: TextColumn = None,
    where: Where = None,
    date_order: DateOrder = None,
    html: Html = False,
    threads: Threads = None,
    seed: Seed = 0,
) -> None:
    """Give the recall, time and work of the neighbour methods on your texts."""
    options: dict[str, Any] = locals()
    del options["output"]

    def work() -> None:
        from retold.api.sweep_neighbors import sweep_neighbors
        from retold.cli.output import emit
        from retold.tables.write import check_output

        check_output(output, [data, chart])
        options.update(costs=strings.parse_costs(costs))
        emit(sweep_neighbors(**options), output)

    run_job(work, threads)
