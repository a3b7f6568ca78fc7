"""retold dedupe"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from retold.cli import options
from retold.cli import string_options as strings
from retold.cli.job import run_job


def dedupe(
    data: Annotated[Path, Argument(metavar="INPUT", help="A table of texts.")],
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
        Path | None, Option(help="Also remove the rows that match a text here, such as a test set.")
    ] = None,
    exact: Annotated[
        bool, Option("--exact", help="Miss no pair under jaccard. Slower on large inputs.")
    ] = False,
    normalize: strings.Normalize = False,
    strip_tags: strings.StripTags = False,
    mask_numbers: strings.MaskNumbers = False,
    keep: Annotated[Path | None, Option(help="Write the input less its duplicates here.")] = None,
    clusters: Annotated[Path | None, Option(help="Write a row for each cluster here.")] = None,
    output: options.Output = None,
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
) -> None:
    """Group near duplicates, and give each row its cluster's representative."""

    def work() -> None:
        from retold.api.dedupe import check_outputs, dedupe
        from retold.cli.output import emit, print_table, shows_text

        check_outputs([output, keep, clusters], [data, against])
        result = dedupe(
            data,
            metric=metric,
            threshold=threshold,
            shingle=shingle,
            link=link,
            prefer=prefer,
            protect=protect,
            against=against,
            against_text=against_text,
            against_id=against_id,
            exact=exact,
            normalize=normalize,
            strip_tags=strip_tags,
            mask_numbers=mask_numbers,
            keep=keep,
            clusters=clusters,
            text=text,
            id=id,
            time=time,
            source=source,
            where=where,
            date_order=date_order,
            html=html,
            seed=seed,
        )
        emit(result.with_text() if shows_text(output) else result.table, output)
        if (weakest := result.weakest()).height:
            print_table(weakest, "The weakest merges", stderr=True)

    run_job(work, threads)
