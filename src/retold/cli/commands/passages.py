"""retold passages"""

from typing import Annotated, Any

from typer import Argument, Option

from retold.cli import options
from retold.cli.job import run_job


def passages(
    data: Annotated[str, Argument(metavar="INPUT", help="A table of documents.")],
    pairs: Annotated[
        str | None,
        Option(metavar="PATH", help="Compare only these pairs: a table of ids in columns a and b."),
    ] = None,
    against: Annotated[
        str | None,
        Option(metavar="PATH", help="Compare with this reference collection, not with each other."),
    ] = None,
    min_words: Annotated[int, Option(help="The fewest words in a passage.")] = 8,
    shingle: Annotated[int, Option(help="How many equal words in a row start a passage.")] = 5,
    across: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            help="Compare only documents that differ in this column, such as source.",
            show_default="series, if there is one",
        ),
    ] = None,
    partners: Annotated[
        int, Option(help="Pair each copy of a passage with the first and this many before it.")
    ] = 20,
    reworded: Annotated[
        bool | None,
        Option(
            help="Also find shuffled, rephrased and summarised text.",
            show_default="on with --pairs",
        ),
    ] = None,
    with_text: Annotated[
        bool, Option("--with-text", help="Add both wordings, as a terminal and .xlsx get them.")
    ] = False,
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
    engine: options.Engine = "local",
    master: options.Master = None,
) -> None:
    """List the passages that documents share, with their offsets in both texts."""
    given: dict[str, Any] = locals()
    del given["output"]

    def work() -> None:
        from retold.cli.engines import emit_table
        from retold.cli.output import shows_text

        given.update(with_text=with_text or shows_text(output))
        emit_table("passages", given, output, [data, pairs, against])

    run_job(work, threads)
