"""retold dedupe"""

from typing import Annotated, Any

from typer import Argument, Option

from retold.cli import options
from retold.cli import string_options as strings
from retold.cli.job import run_job


def dedupe(
    data: Annotated[str, Argument(metavar="INPUT", help="A table of texts.")],
    metric: Annotated[
        str, Option(help="jaccard, cosine, or another measure of `neighbors`.")
    ] = "jaccard",
    threshold: Annotated[float, Option(help="The least score of a duplicate, up to 1.")] = 0.8,
    shingle: Annotated[
        str | None,
        Option(help="char:N or word:N.", show_default="word:5, or char:3 for short texts"),
    ] = None,
    link: Annotated[
        str,
        Option(help="representative: each member matches it. components: chains of matches join."),
    ] = "representative",
    prefer: Annotated[
        str, Option(help="Which text stands for a cluster: earliest, latest or longest.")
    ] = "earliest",
    protect: Annotated[
        str | None, Option(metavar="numbers", help="Never merge texts whose figures differ.")
    ] = None,
    against: Annotated[
        str | None,
        Option(
            metavar="PATH", help="Also remove the rows that match a text here, such as a test set."
        ),
    ] = None,
    exact: Annotated[
        bool, Option("--exact", help="Miss no pair under jaccard. Slower on large inputs.")
    ] = False,
    normalize: strings.Normalize = False,
    strip_tags: strings.StripTags = False,
    mask_numbers: strings.MaskNumbers = False,
    keep: Annotated[
        str | None, Option(metavar="PATH", help="Write the input less its duplicates here.")
    ] = None,
    clusters: Annotated[
        str | None, Option(metavar="PATH", help="Write a row for each cluster here.")
    ] = None,
    output: options.AnyOutput = None,
    text: options.TextColumn = None,
    id: options.IdColumn = None,
    against_text: options.AgainstText = None,
    against_id: options.AgainstId = None,
    time: options.TimeColumn = None,
    source: options.SourceColumn = None,
    where: options.Where = None,
    date_order: options.DateOrder = None,
    html: options.Html = False,
    threads: options.Threads = None,
    seed: options.Seed = 0,
    engine: options.Engine = "local",
    master: options.Master = None,
) -> None:
    """Group near duplicates, and give each row its cluster's representative."""
    given: dict[str, Any] = locals()
    del given["output"]

    def work() -> None:
        from retold.api.dedupe import check_outputs, dedupe
        from retold.api.deduplication import Deduplication
        from retold.cli.output import emit, print_table, shows_text
        from retold.runtime.progress import note

        if engine == "spark":
            from retold.cli.spark_output import check_spark_output, emit_frame

            check_spark_output(master, [output, keep, clusters], [data, against])
        else:
            check_outputs([output, keep, clusters], [data, against])
        result = dedupe(**given)
        for path in filter(None, [keep, clusters]):
            note(f"Wrote {path}.")
        if output is None and shows_text(output):
            if (largest := result.largest()).height:
                print_table(largest["size", "representative", "wording"], "The largest clusters")
            if keep is None and clusters is None:
                note("Save the result with -o, --keep or --clusters.")
        elif isinstance(result, Deduplication):
            emit(result.with_text() if shows_text(output) else result.table, output)
        else:
            emit_frame(result.frame_with_text() if shows_text(output) else result.frame, output)
        if (weakest := result.weakest()).height:
            print_table(weakest, "The weakest merges", stderr=True)

    run_job(work, threads)
