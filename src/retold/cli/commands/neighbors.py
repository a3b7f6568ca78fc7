"""retold neighbors"""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from retold.cli import options as shared
from retold.cli import string_options as strings
from retold.cli.job import run_job


def neighbors(
    data: strings.Strings,
    against: Annotated[
        str | None, Option(metavar="OTHER", help="Look for neighbours in this table instead.")
    ] = None,
    k: Annotated[
        str, Option("-k", metavar="N|all", help="Neighbours for each row; all needs --min-score.")
    ] = "10",
    metric: strings.Metric = "jaro-winkler",
    min_score: Annotated[float | None, Option(help="Leave out pairs that score less.")] = None,
    method: Annotated[str, Option(help="auto, exact, nndescent, nnctph or lsh.")] = "auto",
    recall: strings.TargetRecall = 0.95,
    output: Annotated[
        str | None,
        Option(
            "-o",
            "--output",
            metavar="PATH",
            help="Write here: .parquet, .csv, .tsv, .jsonl, .xlsx, .graphml.",
        ),
    ] = None,
    with_text: Annotated[
        bool | None, Option(help="Show both strings.", show_default="on a terminal and in .xlsx")
    ] = None,
    distinct: Annotated[
        bool, Option("--distinct", help="Collapse exact copies, and give their count.")
    ] = False,
    normalize: strings.Normalize = False,
    strip_tags: strings.StripTags = False,
    mask_numbers: strings.MaskNumbers = False,
    shingle: strings.Shingle = None,
    costs: strings.Costs = None,
    width: strings.Width = 20,
    stages: strings.Stages = 3,
    hash_length: strings.HashLength = 2,
    letters: strings.Letters = 8,
    lsh_threshold: Annotated[
        float | None, Option(help=strings.LSH_THRESHOLD, show_default="--min-score, or 0.3")
    ] = None,
    max_rows: Annotated[int, Option(help="Refuse a result with more rows.")] = 100_000_000,
    text: shared.TextColumn = None,
    id: shared.IdColumn = None,
    against_text: shared.AgainstText = None,
    against_id: shared.AgainstId = None,
    time: shared.TimeColumn = None,
    source: shared.SourceColumn = None,
    where: shared.Where = None,
    date_order: shared.DateOrder = None,
    html: shared.Html = False,
    threads: shared.Threads = None,
    seed: shared.Seed = 0,
    engine: shared.Engine = "local",
    master: shared.Master = None,
) -> None:
    """Find the texts that are most like each text."""
    options: dict[str, Any] = locals()
    del options["output"]

    def work() -> None:
        import retold
        from retold.api.neighbor_graph import Neighbors
        from retold.cli.output import emit, shows_text
        from retold.runtime.progress import note
        from retold.tables.destination import check_place
        from retold.tables.sheet import MAX_ROWS
        from retold.tables.write import check_output

        path = None if output is None else Path(output)
        suffix = path.suffix.lower() if path else ""
        if engine == "spark":
            from retold.cli.spark_output import check_spark_output, emit_frame

            check_spark_output(master, [output], [data, against])
        else:
            (check_place if suffix == ".graphml" else check_output)(path, [data, against])
        options.update(
            k=int(k) if k.isdecimal() else k.lower(),
            costs=strings.parse_costs(costs),
            with_text=shows_text(path) if with_text is None else with_text,
            max_rows=min(max_rows, MAX_ROWS) if suffix == ".xlsx" else max_rows,
        )
        result = retold.neighbors(**options)
        if not isinstance(result, Neighbors):
            emit_frame(result.frame, output)
        elif path and suffix == ".graphml":
            result.write_graphml(path)
            note(f"Wrote the graph to {output}.")
        else:
            emit(result.table, path)
        note(str(result.report))

    run_job(work, threads)
